/* The name that a misspelt one probably meant. */
#include "asl/source.h"

#include <ctype.h>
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
