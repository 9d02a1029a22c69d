#include "agents/node/files.h"

#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>

char *file_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *path = xvprintf(format, arguments), *text = NULL;
    va_end(arguments);
    FILE *file = fopen(path, "re");
    size_t size = 0;
    if (!file || getdelim(&text, &size, '\0', file) <= 0) {
        free(text);
        text = xcalloc(1, 1);
    }
    if (file)
        fclose(file);
    free(path);
    return text;
}
