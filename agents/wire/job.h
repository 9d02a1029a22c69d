/* The batch job that this process is in. */
#pragma once

#include "agents/wire/wire.h"

/* Its texts are the environment's. */
struct wire_job job_from_environment(void);

/* The CPUs in a list such as "72(x2),36", and in *nodes how many nodes that names. */
uint64_t job_count_cpus(const char *list, uint64_t *nodes);
