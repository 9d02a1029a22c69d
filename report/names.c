#include "report/names.h"

#include "base/alloc.h"
#include "report/page.h"

#include <string.h>

/* The size of a piece at the start of `text` whose brackets are part of a name; else 0. */
static size_t bracketed_name(const char *text)
{
    static const char *const names[] = {"(anonymous namespace)", "operator()", "operator<=>",
                                        "operator<<", "operator<"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strncmp(text, names[i], strlen(names[i])) == 0)
            return strlen(names[i]);
    return 0;
}

/* Copies the name without what stands in round or angle brackets. */
static char *without_arguments(struct arena *arena, const char *name)
{
    char *result = arena_alloc(arena, strlen(name) + 1), *end = result;
    for (int depth = 0; *name;) {
        size_t size = bracketed_name(name);
        if (size) {
            end = depth ? end : mempcpy(end, name, size);
            name += size;
        } else if (*name == '(' || *name == '<') {
            depth++;
            name++;
        } else if (depth) {
            bool closes = *name == ')' || (*name == '>' && name[-1] != '-');
            depth -= closes;
            name++;
            if (closes && !depth && strncmp(name, " const", strlen(" const")) == 0)
                name += strlen(" const");
        } else {
            *end++ = *name++;
        }
    }
    while (end > result && end[-1] == ' ')
        *--end = '\0';
    return result;
}

static const char *without_return_type(const char *name)
{
    const char *start = name;
    for (const char *c = name;
         *c && *c != '[' && strncmp(c, "operator", strlen("operator")) != 0;) {
        size_t size = bracketed_name(c);
        if (*c == ' ' && c[1] != '[')
            start = c + 1;
        c += size ? size : 1;
    }
    return start;
}

const char *names_shorten(struct arena *arena, const char *function)
{
    if (strlen(function) <= NAME_WIDTH)
        return function;
    const char *name = without_return_type(without_arguments(arena, function));
    const char *end = name + strlen(name);
    /* The innermost scope stays: "compute" says little without its class. */
    for (const char *scope = strstr(name, "::");
         end - name > NAME_WIDTH && scope && strstr(scope + 2, "::"); scope = strstr(name, "::"))
        name = scope + 2;
    return page_cut(arena, *name ? name : function, NAME_WIDTH);
}

const char *names_last_part(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}
