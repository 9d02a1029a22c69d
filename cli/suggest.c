#include "cli/suggest.h"

#include "asl/source.h"

int suggest_unknown(struct error *error, const char *noun, const char *word,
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
