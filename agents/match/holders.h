/* Finds the locks on a window that a rank held while another rank's call needed them. */
#pragma once

#include "agents/match/ring.h"

/* The ticks of the call `asker` during which the ring's rank held a conflicting lock that it
 * released before that call ended. If there are any, `release` is the last such release. */
uint64_t holders_overlap(struct ring *ring, const struct record *asker, struct record *release);
