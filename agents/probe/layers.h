/* A PMPI layer is another tool's definition of MPI functions, which passes them on to their PMPI_
 * twins. One that is in the program itself, or is preloaded before the probe, hides the probe's. */
#pragma once

#include "agents/probe/hooks.h"

/* Points the PMPI_ calls of such layers at these hooks of the MPI functions. */
void layers_connect(struct hook *hooks, size_t count);

/* Needs much of the stack. */
enum layering layer_at(const void *address);
