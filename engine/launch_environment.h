/* The variables that put the probe into a command, and into the ranks that it starts elsewhere. */
#pragma once

#define PROBE_FILE "libsounder-probe.so"

/* Changes this process's environment, so it is for the child, between fork and exec. */
void launch_set_environment(const char *folder, const char *contact);
