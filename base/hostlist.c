#include "base/hostlist.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_DIGITS = 9, LONGEST_NAME = 255, LONGEST_PATTERN = 25000 };

struct reading {
    host_list *hosts;
    int count;
    struct arena *arena;
    struct error *error;
};

/* Moves past a number, or returns -1. */
static long read_number(const char **at)
{
    size_t digits = strspn(*at, "0123456789");
    long number = digits && digits <= MOST_DIGITS ? strtol(*at, NULL, 10) : -1;
    *at += digits;
    return number;
}

static int expand(struct reading *reading, const char *name)
{
    const char *open = strchr(name, '['), *close = open ? strchr(open, ']') : NULL;
    for (const char *c = name; *c && c != open; c++)
        if (!isalnum((unsigned char)*c) && !strchr("-_.", *c))
            return error_set(reading->error, "'%s' is no name of a node", name);
    if (reading->hosts->count == MOST_HOSTS ||
        strlen(name) > (open ? LONGEST_PATTERN : LONGEST_NAME))
        return error_set(reading->error,
                         "a list may have at most 100,000 nodes, with names of %d characters",
                         LONGEST_NAME);
    if (!open) {
        VEC_PUSH(*reading->hosts, (struct host){name, reading->count});
        return 0;
    }
    for (const char *at = open; at != close;) {
        const char *start = ++at;
        long first = read_number(&at), last = first;
        int width = (int)(at - start);
        if (*at == '-') {
            at++;
            last = read_number(&at);
        }
        if (!close || first < 0 || last < first || (*at != ',' && at != close))
            return error_set(reading->error, "'%s' has no range such as [01-08,12]", name);
        for (long n = first; n <= last; n++)
            if (expand(reading, arena_printf(reading->arena, "%.*s%0*ld%s", (int)(open - name),
                                             name, width, n, close + 1)) < 0)
                return -1;
    }
    return 0;
}

int hostlist_read(const char *text, host_list *hosts, struct arena *arena, struct error *error)
{
    static const char separators[] = ", \t\r\n";
    while (*(text += strspn(text, separators))) {
        size_t length = 0;
        for (bool within = false; text[length] && (within || !strchr(separators, text[length]));
             length++)
            within = text[length] == '[' || (within && text[length] != ']');
        char *name = arena_printf(arena, "%.*s", (int)length, text), *colon = strchrnul(name, ':');
        const char *at = colon + (*colon != '\0');
        long count = *colon ? read_number(&at) : 0;
        if (colon == name || (*colon && (count < 1 || *at)))
            return error_set(error, "expected a node and its ranks, such as node1:4, not '%s'",
                             name);
        *colon = '\0';
        if (expand(&(struct reading){hosts, (int)count, arena, error}, name) < 0)
            return -1;
        text += length;
    }
    return hosts->count ? 0 : error_set(error, "the list has no node");
}
