#include "agents/probe/mpi/world.h"

#include "agents/probe/mpi/call.h"

static bool initialised;
static struct map sessions;
/* It is no import, because the same wrappers serve libraries without sessions. */
static int (*group_of_set)(session_handle session, const char *name, MPI_Group *group);

bool world_opened(const session_handle *session)
{
    if (session)
        return group_of_set && !map_find(&sessions, HANDLE_KEY(*session)) &&
               map_add(&sessions, HANDLE_KEY(*session));
    bool before = initialised;
    initialised = true;
    return !before;
}

void world_meet_sessions(void)
{
    if (!group_of_set)
        group_of_set = (__typeof__(group_of_set))sounder_wrappers.probe->find_hidden(
            "PMPI_Group_from_session_pset");
}

bool world_closed(const session_handle *session)
{
    struct slot *slot = session ? map_find(&sessions, HANDLE_KEY(*session)) : NULL;
    if (slot)
        map_remove(&sessions, slot);
    initialised = initialised && session;
    return initialised || sessions.count;
}

MPI_Group world_group(void)
{
    MPI_Group group = 0;
    if (initialised) {
        PMPI_Comm_group(MPI_COMM_WORLD, &group);
        return group;
    }
    const struct slot *slot = sessions.slots;
    while (!slot->key)
        slot++;
    group_of_set((session_handle)slot->key, "mpi://WORLD", &group);
    return group;
}
