/* Counts calls on files, for the probe's own wrappers and for MPI's. */
#pragma once

#include "agents/probe/probe.h"

/* As struct services describes them. */
uint32_t io_file(const char *path);
void io_count(enum io_operation operation, const char *call, const void *address, uint32_t file,
              uint64_t bytes, uint64_t ticks);
