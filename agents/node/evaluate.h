/* Gives a matched call to the patterns. */
#pragma once

#include "agents/node/subjects.h"

/* Adds what the order's patterns find to the site's tallies, and fills the subject's `blames` with
 * the waits whose cause is asked for. */
void evaluate_subject(struct agent *agent, struct process *process, struct subject *subject);
