/* The variables that put the probe into a command, and into the ranks that it starts elsewhere. */
#pragma once

#include <stddef.h>

#define PROBE_FILE "libsounder-probe.so"

/* Changes this process's environment, so it is for the child, between fork and exec. */
void launch_set_environment(const char *folder, const char *contact);

enum { LAUNCH_AGENTS = 2 };

/* The variables, as NAME=VALUE, under which Open MPI starts its daemons on other nodes with these
 * assignments for env(1). Returns their number. The caller frees them. */
size_t launch_agents(const char *assignments, char *variables[LAUNCH_AGENTS]);
