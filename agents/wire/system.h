/* Tells the system's binaries from the user's. */
#pragma once

#include <stdbool.h>

/* Whether the binary is a language's runtime, the loader, the vDSO, an allocator, part of an MPI
 * library, a common library for files or numerics, or Sounder's: its time belongs to the line that
 * called it. */
bool binary_is_system(const char *path);

/* What a binary of the system's is for, where that matters. */
enum role {
    ROLE_OTHER,
    ROLE_C_LIBRARY,
    ROLE_CXX_LIBRARY,
    ROLE_ALLOCATOR,
    ROLE_OPENMP,
    ROLE_PROBE,
    ROLE_WRAPPERS
};
enum role binary_role(const char *path);

/* Whether it is part of an MPI library, or of what that uses for the network. */
bool binary_is_mpi(const char *path);
