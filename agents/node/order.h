/* Carries out the engine's orders: chooses the calls that are examined. */
#pragma once

#include "agents/node/agent.h"

/* NULL if the record is malformed. */
struct order *order_create(const struct agent *agent, const struct wire_order *record);
/* Frees it when its last user lets go. */
void order_release(struct order *order);

/* Sets each rank's window: from now on or, for an order of the past, up to now. */
void order_open(struct agent *agent, const struct order *order);

/* Examines the calls that have entered the window since the last time. */
void order_pick(struct agent *agent, struct order *order);

/* Examines the latest call of every stratum that the window has missed and nothing else speaks
 * for. */
void order_close(struct agent *agent, struct order *order);

/* Examines the long calls that the probes have pointed out, or some of those that are common. */
void order_pick_long(struct agent *agent, struct order *order);
