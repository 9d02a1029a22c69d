/* Every setting in turn; the first parameter changes fastest. */
#include "strategies/tuning/method.h"

static bool propose(const struct space *space, const struct history *history, struct random *random,
                    struct setting *setting)
{
    (void)random;
    /* The walk goes on behind the latest new setting, and then looks for what it has left out. */
    size_t count = history->observations.entries.count;
    const struct observation *latest =
        count ? history->observations.entries.items[count - 1].value : NULL;
    *setting = latest ? latest->setting : (struct setting){0};
    for (int pass = 0; pass < 2; pass++)
        while (space_next(space, setting))
            if (!history_find(history, setting))
                return true;
    return false;
}

const struct method method_exhaustive = {"exhaustive", propose};
