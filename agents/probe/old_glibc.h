/* The probe and the wrappers must load on glibc 2.17, wherever they are built. The Makefile puts
 * this before each of their sources, so that the C library's headers choose no newer function. */
#pragma once

/* The probe also defines some of the functions that these would define or rename. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS

#include <features.h>

/* From 2.38 on, strtol() and scanf() would be __isoc23_strtol() and __isoc23_scanf(). */
#undef __GLIBC_USE_C2X_STRTOL
#define __GLIBC_USE_C2X_STRTOL 0
#undef __GLIBC_USE_C23_STRTOL
#define __GLIBC_USE_C23_STRTOL 0
