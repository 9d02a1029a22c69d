/* Tells the system's sources from the user's. */
#pragma once

#include <stdbool.h>

/* Whether the source file is a header of the system, the compiler or the MPI library; NULL is
 * not. */
bool symbols_is_system_header(const char *path);
