/* Whether a job may have processes on other nodes, which must then be able to reach the engine. */
#pragma once

#include <stdbool.h>

/* The name of the request by which an agent says so. */
#define REACH_REQUEST "other nodes"

/* Whether the batch system has given this process's job more than its own node. */
bool reach_of_job(void);

/* Whether the command starts something elsewhere. Its words end with NULL. */
bool reach_of_command(const char *const *words);

/* Likewise, of a running process. */
bool reach_of_process(int pid);
