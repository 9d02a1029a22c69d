/* What PAPI knows of events. It is started on first use, which takes some milliseconds. */
#pragma once

#include "agents/node/events.h"

/* Why PAPI cannot count here, or NULL. */
const char *papi_obstacle(void);

/* As events_resolve. */
int papi_resolve(const char *name, struct formula_of_events *formula, struct error *error);

bool papi_knows(const char *name);
void papi_list_presets(event_names *names);

/* The core's counters, or 0 if PAPI has not been started or does not know. */
int papi_counters(void);
