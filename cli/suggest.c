#include "cli/suggest.h"

#include "base/alloc.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST = 32 }; /* of a word that is compared */

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, dropped, changed or swapped to turn one word into the other. */
static size_t slips(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    size_t cost[LONGEST + 1][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t k = 0; k <= columns; k++) {
            cost[i][k] = i + k;
            if (i > 0 && k > 0)
                cost[i][k] = least(least(cost[i - 1][k], cost[i][k - 1]) + 1,
                                   cost[i - 1][k - 1] + !alike(a[i - 1], b[k - 1]));
            if (i > 1 && k > 1 && alike(a[i - 1], b[k - 2]) && alike(a[i - 2], b[k - 1]))
                cost[i][k] = least(cost[i][k], cost[i - 2][k - 2] + 1);
        }
    }
    return cost[rows][columns];
}

static const char *nearest(const char *word, const char *const *names, size_t count)
{
    const char *best = NULL;
    size_t letters = strlen(word + strspn(word, "-")), fewest = 1 + (letters > 2) + (letters > 4);
    for (size_t i = 0; i < count; i++) {
        bool begins = letters > 2 && (strncasecmp(word, names[i], strlen(word)) == 0 ||
                                      strncasecmp(word, names[i], strlen(names[i])) == 0);
        size_t distance = begins ? 1 : slips(word, names[i]);
        if (distance < fewest) {
            fewest = distance;
            best = names[i];
        }
    }
    return best;
}

int suggest_unknown(struct error *error, const char *noun, const char *word,
                    const char *const *names, size_t count)
{
    const char *meant = nearest(word, names, count);
    if (meant)
        return error_set(error, "unknown %s '%s'; did you mean '%s'?", noun, word, meant);
    char *list = xstrdup("");
    for (size_t i = 0; i < count; i++)
        xappend(&list, "%s%s", i ? ", " : "", names[i]);
    error_set(error, "unknown %s '%.80s'; choose from %s", noun, word, list);
    free(list);
    return -1;
}
