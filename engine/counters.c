#include "engine/inquiry.h"

const struct inquiry inquiry_counters = {.name = "counters"};
