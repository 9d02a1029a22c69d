/* The agent's connection to the engine: over loopback if the engine is on this machine, else to the
 * first of the contact's addresses that answers, else through one of its shared folders. */
#pragma once

#include "agents/wire/wire.h"

/* Queues the greeting, and takes a moment at most. Returns -1 if the link is then connected, or
 * broken. Otherwise a thread keeps trying, and the descriptor that is returned becomes readable
 * when it has succeeded or given up. */
int connect_to_engine(struct link *link, const char *contact);

/* Takes that outcome into the link, and closes the descriptor. */
void connect_finish(struct link *link, int pending);

/* Lets the thread, if there is one, remove its files. */
void connect_end(struct link *link);
