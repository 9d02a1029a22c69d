/* The kernel's frame for a signal takes 3 to 11 KiB, which the stack in use may not have. So our
 * signal goes only to threads that have an alternate stack for it: one of ours, which the program
 * does not see, or the program's own if that is ample. Those threads are listed for the lab. */
#pragma once

#include <stdbool.h>

/* Prepares the calling thread, and the threads that start from now on if the lab is wanted. Returns
 * whether the calling thread may get the signal. */
bool signal_stack_prepare(void);
