/* What the node offers to a job: its CPUs and cores, and the limits of its cgroup. A CPU is a
 * hardware thread. */
#pragma once

#include <hwloc.h>
#include <stdbool.h>

/* It lasts as long as the process. NULL if hwloc cannot read it. */
hwloc_topology_t topology_load(void);

/* Returns false if the thread is gone. */
bool topology_binding(hwloc_topology_t topology, int tid, hwloc_bitmap_t cpus);

/* The cores that have any of these CPUs. */
int topology_cores(hwloc_topology_t topology, hwloc_const_bitmap_t cpus);

/* The CPUs' worth of time that a process's cgroups allow, or infinity. `groups` is the path of its
 * /proc/PID/cgroup, and `root` is where they are mounted. */
double topology_quota(const char *groups, const char *root);
