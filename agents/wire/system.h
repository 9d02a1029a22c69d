/* Tells the system's binaries from the user's. */
#pragma once

#include <stdbool.h>

/* Whether the binary is the C, C++, Fortran or OpenMP runtime, the loader, the vDSO, an allocator,
 * part of an MPI library, or Sounder's: its time belongs to the line that called it. */
bool binary_is_system(const char *path);
