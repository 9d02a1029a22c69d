#include "engine/excuses.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MOST_QUOTED = 2, LARGEST_REPORT = 256 << 20 };

/* "FILE:LINE:COLUMN: missed: ..." from GCC, and "remark: loop not vectorized..." from Clang. */
static bool take_line(struct excuses *excuses, char *line)
{
    char *colon = strchr(line, ':'), *rest = NULL;
    long number = colon ? strtol(colon + 1, &rest, 10) : 0;
    if (number <= 0 || *rest != ':')
        return false;
    *colon = '\0';
    char *text = strstr(rest, ": missed:");
    text = text ? text + strlen(": missed:") : strstr(rest, "loop not vectorized");
    if (!text)
        return true;
    text += strspn(text, " ");
    text[strcspn(text, "\r\n")] = '\0';
    char *option = strstr(text, " [-R");
    if (option)
        *option = '\0';
    VEC_PUSH(excuses->all, (struct excuse){arena_strdup(&excuses->arena, basename(line)),
                                           (int)number, arena_strdup(&excuses->arena, text)});
    return true;
}

int excuses_read(struct excuses *excuses, const char *path, struct error *error)
{
    static const char mark[] = "\xef\xbb\xbf";
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    char line[4096];
    bool any = false;
    size_t size = 0;
    while (size <= LARGEST_REPORT && fgets(line, sizeof line, file)) {
        any |=
            take_line(excuses, line + (strncmp(line, mark, strlen(mark)) == 0 ? strlen(mark) : 0));
        size += sizeof line / 64 + strlen(line);
    }
    fclose(file);
    if (size > LARGEST_REPORT)
        return error_set(error, "%s is too large; give the report of the hot files alone", path);
    return any || !size
               ? 0
               : error_set(
                     error,
                     "%s is no compiler's report; that comes from `gcc -fopt-info-vec-missed=FILE` "
                     "or `clang -Rpass-analysis=loop-vectorize 2> FILE`",
                     path);
}

void excuses_free(struct excuses *excuses)
{
    VEC_FREE(excuses->all);
    arena_free(&excuses->arena);
}

static bool says_why(const char *text)
{
    return strcmp(text, "couldn't vectorize loop") != 0 && strcmp(text, "loop not vectorized") != 0;
}

char *excuses_at(const struct excuses *excuses, const char *path, int first_line, int last_line)
{
    char *quoted = NULL;
    int count = 0;
    for (int telling = 1; excuses && path && telling >= 0 && !quoted; telling--)
        VEC_EACH (excuse, excuses->all)
            if (excuse->line >= first_line && excuse->line <= last_line &&
                strcmp(excuse->file, basename(path)) == 0 && says_why(excuse->text) == telling &&
                !(quoted && strstr(quoted, excuse->text)) && count++ < MOST_QUOTED)
                xappend(&quoted, "%s%s", quoted ? "; " : "", excuse->text);
    return quoted;
}
