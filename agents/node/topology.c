#include "agents/node/topology.h"

#include "agents/node/files.h"
#include "base/alloc.h"

#include <hwloc/linux.h>
#include <math.h>
#include <string.h>

hwloc_topology_t topology_load(void)
{
    hwloc_topology_t topology;
    setenv("HWLOC_PLUGINS_PATH", "", 1); /* they are for devices, and slow to load */
    if (hwloc_topology_init(&topology) != 0)
        return NULL;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (hwloc_topology_load(topology) == 0)
        return topology;
    hwloc_topology_destroy(topology);
    return NULL;
}

bool topology_binding(hwloc_topology_t topology, int tid, hwloc_bitmap_t cpus)
{
    return hwloc_linux_get_tid_cpubind(topology, tid, cpus) == 0 && !hwloc_bitmap_iszero(cpus);
}

int topology_cores(hwloc_topology_t topology, hwloc_const_bitmap_t cpus)
{
    int cores = 0;
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_covering_cpuset_by_type(topology, cpus, HWLOC_OBJ_CORE, core));)
        cores++;
    bool known =
        cores && hwloc_bitmap_isincluded(cpus, hwloc_topology_get_topology_cpuset(topology));
    return known ? cores : hwloc_bitmap_weight(cpus);
}

/* The first two numbers of a file; those that it lacks are 0. */
static void read_pair(const char *folder, const char *name, double pair[2])
{
    char *text = file_text("%s/%s", folder, name), *rest;
    pair[0] = strtod(text, &rest);
    pair[1] = strtod(rest, NULL);
    free(text);
}

static double quota_in(const char *folder)
{
    double both[2], quota[2], period[2];
    read_pair(folder, "cpu.max", both);
    read_pair(folder, "cpu.cfs_quota_us", quota);
    read_pair(folder, "cpu.cfs_period_us", period);
    return both[0] > 0 ? both[0] / both[1] : quota[0] > 0 ? quota[0] / period[0] : INFINITY;
}

/* A line is ID:CONTROLLERS:PATH, and that of cgroup v2 has no controllers. */
static double quota_of_line(char *line, const char *root)
{
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    if (!controllers || !line)
        return INFINITY;
    char *listed = xprintf(",%s,", controllers);
    bool counts = !*controllers || strstr(listed, ",cpu,");
    free(listed);
    if (!counts)
        return INFINITY;
    char *folder = xprintf("%s%s%s", root, *controllers ? "/cpu" : "", line);
    double least = quota_in(folder);
    for (char *slash; (slash = strrchr(folder + strlen(root), '/'));) {
        *slash = '\0';
        least = fmin(least, quota_in(folder));
    }
    free(folder);
    return least;
}

double topology_quota(const char *groups, const char *root)
{
    char *text = file_text("%s", groups);
    double least = INFINITY;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        least = fmin(least, quota_of_line(line, root));
    free(text);
    return least;
}
