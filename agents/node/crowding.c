#include "agents/node/crowding.h"

size_t crowding_add(struct crowding *crowding, hwloc_const_bitmap_t cpus)
{
    size_t index = 0;
    while (index < crowding->sets.count &&
           !hwloc_bitmap_isequal(crowding->sets.items[index].cpus, cpus))
        index++;
    if (index == crowding->sets.count)
        VEC_PUSH(crowding->sets, (struct binding_set){.cpus = hwloc_bitmap_dup(cpus)});
    crowding->sets.items[index].own++;
    crowding->node.threads++;
    return index;
}

bool crowd_is_tighter(struct crowd a, struct crowd b)
{
    if (!a.threads || !b.threads)
        return a.threads > 0;
    if (a.threads > a.cpus || b.threads > b.cpus)
        return a.threads * b.cpus > b.threads * a.cpus;
    return a.threads * b.cores > b.threads * a.cores;
}

void crowding_judge(struct crowding *crowding, hwloc_topology_t topology)
{
    hwloc_bitmap_t all = hwloc_bitmap_dup(hwloc_topology_get_allowed_cpuset(topology));
    VEC_EACH (set, crowding->sets) {
        hwloc_bitmap_or(all, all, set->cpus);
        set->confined =
            (struct crowd){0, hwloc_bitmap_weight(set->cpus), topology_cores(topology, set->cpus)};
        VEC_EACH (part, crowding->sets)
            set->confined.threads += hwloc_bitmap_isincluded(part->cpus, set->cpus) ? part->own : 0;
    }
    VEC_EACH (set, crowding->sets)
        VEC_EACH (around, crowding->sets)
            if (hwloc_bitmap_isincluded(set->cpus, around->cpus) &&
                crowd_is_tighter(around->confined, set->tightest))
                set->tightest = around->confined;
    /* Threads that are each bound to one CPU of the same core have no set in common. */
    VEC_EACH (set, crowding->sets) {
        hwloc_obj_t core =
            hwloc_get_next_obj_covering_cpuset_by_type(topology, set->cpus, HWLOC_OBJ_CORE, NULL);
        if (!core || set->confined.cores != 1)
            continue;
        struct crowd crowd = {0, hwloc_bitmap_weight(core->cpuset), 1};
        VEC_EACH (part, crowding->sets)
            crowd.threads += hwloc_bitmap_isincluded(part->cpus, core->cpuset) ? part->own : 0;
        set->tightest = crowd_is_tighter(crowd, set->tightest) ? crowd : set->tightest;
    }
    crowding->node.cpus = hwloc_bitmap_weight(all);
    crowding->node.cores = topology_cores(topology, all);
    hwloc_bitmap_free(all);
}

void crowding_free(struct crowding *crowding)
{
    VEC_EACH (set, crowding->sets)
        hwloc_bitmap_free(set->cpus);
    VEC_FREE(crowding->sets);
}
