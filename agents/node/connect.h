/* The agent's connection to the engine. */
#pragma once

#include "agents/wire/wire.h"

/* Connects to the first of the contact's addresses that answers, or over loopback if the engine is
 * on this machine, and queues the greeting. Leaves the link broken if none answers in a few
 * seconds. */
void connect_to_engine(struct link *link, const char *contact);
