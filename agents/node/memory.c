#include "agents/node/instruments.h"

const struct instrument instrument_memory = {0};
