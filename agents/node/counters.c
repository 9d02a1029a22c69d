#include "agents/node/instruments.h"

const struct instrument instrument_counters = {0};
