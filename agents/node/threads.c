#include "agents/node/instruments.h"

const struct instrument instrument_threads = {0};
