/* Tells whether an agent can reach the engine over loopback. */
#pragma once

#include <stdint.h>

/* The same for two processes exactly if they share a running kernel and a network namespace. */
uint64_t machine_key(void);

/* What Slurm calls this node, or else its host name. The text lasts as long as the process. */
const char *machine_name(void);
