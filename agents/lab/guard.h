/* Runs code that may fault or never end. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

enum ending { ENDING_RETURNED, ENDING_FAULTED, ENDING_TIMED_OUT, ENDING_STOPPED };

/* Gets each access that faults. With ENDING_RETURNED it is tried again. */
typedef enum ending fault_handler(void *context, uint64_t address, ucontext_t *machine);

/* Once in each thread. Only the first may give a time limit. */
void guard_prepare(void);

/* The handler may be NULL, and 0 seconds are no limit. */
enum ending guard_run(void (*work)(void *), fault_handler *handler, void *context, double seconds);
