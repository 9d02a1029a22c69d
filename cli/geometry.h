/* The caches that --caches describes. */
#pragma once

#include "agents/wire/study.h"
#include "base/error.h"

/* Such as "32K:8,1M:16,line=64". */
int geometry_parse(const char *text, struct caches *caches, struct error *error);
