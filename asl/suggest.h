/* The name that a misspelt one probably meant. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Finds, among the candidates that it is shown, the one that a wrong name probably meant. */
struct suggestion {
    const char *wrong, *best;
    int distance;
};

void asl_consider(struct suggestion *suggestion, const char *candidate);
/* "; did you mean 'NAME'?", or "" */
const char *asl_hint(const struct suggestion *suggestion, struct arena *arena);

/* Fails with "unknown NOUN 'word'" and the name that was probably meant, or else all the names. */
int asl_suggest_unknown(struct error *error, const char *noun, const char *word,
                        const char *const *names, size_t count);
