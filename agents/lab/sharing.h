/* Finds the cache lines that two threads use for different data, while one of them writes. */
#pragma once

#include "agents/lab/specimen.h"

/* Fills in `shared` for the first strand's instructions; true if there is any. */
bool sharing_find(const struct specimen *specimen, double seconds);
