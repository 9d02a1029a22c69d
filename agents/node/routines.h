/* Names the MPI routine that a sample is in, where no wrapper has measured the call. */
#pragma once

#include "agents/node/unwind.h"

/* For frames, innermost first, that are all the system's but the last: the routine by its name in
 * C, or MPI's library if that cannot be told. NULL outside MPI, and in its clock. The text lives as
 * long as the binaries' objects. */
const char *routine_of(const struct frame *frames, size_t count);
