#include "strategies/tuning/method.h"

const struct method *const methods[] = {&method_model, &method_random, &method_exhaustive, NULL};

bool method_is_new(const struct space *space, const struct history *history,
                   const struct setting *setting)
{
    return !history_find(history, setting) && space_allows(space, setting);
}
