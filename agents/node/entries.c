#include "agents/node/instruments.h"

const struct instrument instrument_entries = {0};
