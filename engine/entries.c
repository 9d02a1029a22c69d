#include "engine/inquiry.h"

const struct inquiry inquiry_entries = {.name = "entries"};
