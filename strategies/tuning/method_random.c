/* Any setting that has not been tried, each as likely as the other. */
#include "strategies/tuning/method.h"

enum { DRAWS = 20000 };

static bool propose(const struct space *space, const struct history *history, struct random *random,
                    struct setting *setting)
{
    double size = space_size(space);
    for (int i = 0; i < fmin(DRAWS, 4 * size); i++) {
        *setting = space_draw(space, random);
        if (method_is_new(space, history, setting))
            return true;
    }
    return size <= MOST_WALKED && method_exhaustive.propose(space, history, random, setting);
}

const struct method method_random = {"random", propose};
