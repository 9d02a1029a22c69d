#include "agents/node/instruments.h"

const struct instrument instrument_placement = {0};
