/* Binds the MPI functions that the probe exports. */
#pragma once

#include "agents/probe/hooks.h"

/* As struct hook describes it. */
function *loader_bind(struct hook *hook, function *hidden, bool ambiguous);

/* After a dlclose(). */
void loader_forget_unloaded(void);
