#include "agents/node/instruments.h"

const struct instrument instrument_io = {0};
