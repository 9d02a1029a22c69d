/* The names that people gave their functions, from those that linkers see. */
#pragma once

#include <stdbool.h>

/* A qualified name without parameters, return type or the suffix of a clone; the caller frees it.
 * Only `fortran` makes a trailing underscore the compiler's rather than the author's. */
char *demangle(const char *symbol, bool fortran);
