/* The ways to choose the next setting. Each is a file method_NAME.c, listed in method.c. */
#pragma once

#include "strategies/tuning/history.h"

struct method {
    const char *name;
    /* Gives an allowed setting that the history lacks. False if it finds none. */
    bool (*propose)(const struct space *space, const struct history *history, struct random *random,
                    struct setting *setting);
};

extern const struct method method_model, method_random, method_exhaustive;

/* The default comes first. Ends with NULL. */
extern const struct method *const methods[];

/* Spaces up to this size are walked through, not sampled. */
#define MOST_WALKED 1e6

bool method_is_new(const struct space *space, const struct history *history,
                   const struct setting *setting);
