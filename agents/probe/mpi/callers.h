/* Finds the user's call behind one that a layer has passed on. */
#pragma once

#include "agents/probe/mpi/call.h"

/* For a call that returns to `address`, and whose wrapper's stack frame begins at `frame`: the
 * return address in the user's code. That is `address` itself unless a layer is between. Takes the
 * lock. */
const void *caller_behind_layers(enum call_id id, const void *address, uintptr_t frame);
