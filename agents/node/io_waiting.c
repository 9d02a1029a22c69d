/* A rank that is busy with a file releases nobody before its next MPI call. So a rank that waits
 * for it stays in one MPI call until then, while ranks that talk among themselves do not. */
#include "agents/node/io_waiting.h"

#include "agents/node/places.h"
#include "agents/wire/ticks.h"

enum { WITNESSES = 8 }; /* so many other ranks speak for all */

/* When the rank entered its first MPI call after that moment; now, if it has not. */
static uint64_t next_entry(const struct process *process, uint64_t moment)
{
    uint64_t now = ticks_now(), running = process->shared->activities[0].enter;
    uint64_t head = ring_head(&process->ring), position = ring_locate(&process->ring, moment);
    for (; position < head; position++)
        if (ring_peek(&process->ring, position)->enter >= moment)
            return ring_peek(&process->ring, position)->enter;
    return running >= moment ? running : now;
}

/* A rank in one of MPI's calls on files does I/O of its own, but for the one that closes them. */
static bool can_wait_at(const struct process *process, uint32_t site)
{
    const char *call = call_name(process->shared->sites[site % SITES].call);
    return strncmp(call, "MPI_File_", strlen("MPI_File_")) != 0 ||
           strcmp(call, "MPI_File_close") == 0;
}

/* When the rank entered the call in which it was all the time between those two; else 0. */
static uint64_t waiting_since(const struct process *process, uint64_t from, uint64_t until)
{
    const struct activity *activities = process->shared->activities;
    for (size_t i = 0; i < ACTIVITIES && activities[i].tid; i++) {
        uint64_t enter = activities[i].enter;
        if (enter && enter <= from && can_wait_at(process, activities[i].site))
            return enter;
    }
    uint64_t position = ring_locate(&process->ring, until);
    if (position >= ring_head(&process->ring))
        return 0;
    const struct record *call = ring_peek(&process->ring, position);
    return call->enter <= from && can_wait_at(process, call->site) ? call->enter : 0;
}

static bool is_peer(const struct process *other, const struct process *process)
{
    return other != process && other->world == process->world;
}

double io_awaited_share(const struct agent *agent, const struct process *process, uint64_t leave,
                        uint64_t ticks)
{
    size_t peers = 0, seen = 0;
    VEC_EACH (other, agent->processes)
        peers += is_peer(*other, process);
    if (!process->world || !peers)
        return -1;
    uint64_t until = next_entry(process, leave), stride = (peers + WITNESSES - 1) / WITNESSES;
    double waiting = 0, asked = 0;
    VEC_EACH (other, agent->processes) {
        if (!is_peer(*other, process) || (seen++ + leave / 1024) % stride)
            continue;
        uint64_t since = waiting_since(*other, leave, until);
        if (since)
            waiting += leave - since >= ticks ? 1 : (double)(leave - since) / (double)ticks;
        asked++;
    }
    return waiting / asked;
}
