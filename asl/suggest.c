#include "asl/suggest.h"

#include "base/alloc.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 48, MOST_EDITS = 3 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours that turn a into b; case is free. */
static int edits(const char *a, int a_length, const char *b, int b_length)
{
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1], last = 0;
    for (int i = 0; i <= a_length; i++)
        for (int j = 0; j <= b_length; j++) {
            last = i + j;
            if (i > 0 && j > 0)
                last = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                last = least(last, cost[i - 2][j - 2] + 1);
            cost[i][j] = last;
        }
    return last;
}

void asl_consider(struct suggestion *suggestion, const char *candidate)
{
    int wrong_length = (int)strnlen(suggestion->wrong, LONGEST_NAME + 1);
    int length = (int)strnlen(candidate, LONGEST_NAME + 1);
    int allowed = least(wrong_length / 3, MOST_EDITS);
    if (wrong_length > LONGEST_NAME || length > LONGEST_NAME ||
        abs(length - wrong_length) > allowed || !strcmp(candidate, suggestion->wrong))
        return;
    int distance = edits(suggestion->wrong, wrong_length, candidate, length);
    if (distance <= allowed && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *asl_hint(const struct suggestion *suggestion, struct arena *arena)
{
    return suggestion->best ? arena_printf(arena, "; did you mean '%s'?", suggestion->best) : "";
}

int asl_suggest_unknown(struct error *error, const char *noun, const char *word,
                        const char *const *names, size_t count)
{
    struct suggestion suggestion = {.wrong = word};
    for (size_t i = 0; i < count; i++)
        asl_consider(&suggestion, names[i]);
    if (suggestion.best)
        return error_set(error, "unknown %s '%s'; did you mean '%s'?", noun, word, suggestion.best);
    char *list = xstrdup("");
    for (size_t i = 0; i < count; i++)
        xappend(&list, "%s%s", i ? ", " : "", names[i]);
    error_set(error, "unknown %s '%.80s'; choose from %s", noun, word, list);
    free(list);
    return -1;
}
