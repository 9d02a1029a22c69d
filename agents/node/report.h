/* The agent's reports, on order or because it may soon be killed. */
#pragma once

#include "agents/node/agent.h"

/* Sends all that has changed, and says that the order with that serial number is done. */
void report_all(struct agent *agent, uint64_t serial);

/* Reports if a process that is awaited has ended, and sends a ping behind that. Returns whether one
 * is still waiting for its last calls to be matched. */
bool report_farewells(struct agent *agent);

/* Lets the processes go whose reports came before the ping of that moment. */
void report_confirmed(struct agent *agent, double sent);
