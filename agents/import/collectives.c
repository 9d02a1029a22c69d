/* Brings the members of each collective operation together. */
#include "agents/import/calls.h"

#include "base/hash.h"

struct membership {
    int member;
    uint64_t numbers[SERIES_COUNT];
};

void collective_event(struct location *location, const struct event *event, struct half *start)
{
    struct call *call = location->call;
    if (call->party.call->kind <= KIND_Teardown && event->comm)
        return; /* not all tools record these, so MPI_Finalize gets one from us */
    VEC_PUSH(call->parts,
             (struct call_part){.kind = RECORD_COLLECTIVE,
                                .starts = !start,
                                .ends = true,
                                .half = start,
                                .comm = event->comm,
                                .shape = (enum shape)event->tag,
                                .root = comm_rank(event->comm, location->process, event->peer),
                                .series = event->number,
                                .bytes = event->bytes});
}

void meeting_release(struct replay *trace, struct meeting *meeting)
{
    if (!meeting || --meeting->users)
        return;
    free(meeting->members);
    pool_return(&trace->meeting_pool, meeting);
}

static struct membership *membership_of(struct comm *comm, int rank)
{
    for (size_t i = comm->members.entries.count ? comm->ranks.count : 0; i < comm->ranks.count; i++)
        ((struct membership *)table_ensure(&comm->members, (uint64_t)comm->ranks.items[i],
                                           sizeof(struct membership)))
            ->member = (int)i;
    return table_get(&comm->members, (uint64_t)rank);
}

static struct meeting *open_meeting(struct replay *trace, uint64_t key,
                                    const struct call_part *part)
{
    size_t size = part->comm->ranks.count ? part->comm->ranks.count : 1;
    struct meeting *meeting = pool_take(&trace->meeting_pool, &trace->arena, sizeof *meeting);
    *meeting = (struct meeting){.waiter.key = key, .size = (int)size, .users = 2};
    if (part->shape == SHAPE_Scan)
        meeting->members = xcalloc(size, sizeof *meeting->members);
    struct meeting *dropped = (struct meeting *)waitlist_add(&trace->meetings, &meeting->waiter);
    if (dropped)
        dropped->lost = true;
    meeting_release(trace, dropped);
    return meeting;
}

static void close_meeting(struct replay *trace, struct meeting *meeting)
{
    for (int i = 1; meeting->members && i < meeting->size; i++)
        if (meeting->members[i - 1].enter > meeting->members[i].enter)
            meeting->members[i] = meeting->members[i - 1];
    if (meeting->lost)
        return;
    waitlist_remove(&trace->meetings, &meeting->waiter);
    meeting->users--;
}

/* Where all need all, the clocks are compared with those of the first to leave. */
static void compare_clocks(struct replay *trace, struct meeting *meeting,
                           const struct call_part *part, const struct party *party)
{
    if (!meeting->arrived)
        meeting->first = *party;
    if (!part->starts || !part->bytes != (part->shape == SHAPE_Barrier) ||
        part->shape > SHAPE_AllToAll || part->series != SERIES_PLAIN ||
        party->call->kind != KIND_Group)
        return;
    meeting->doubtful |= !clocks_meet(trace, &meeting->first, party);
}

void collective_join(struct replay *trace, struct trace_process *process, struct call_part *part,
                     const struct party *party)
{
    struct comm *comm = part->comm;
    struct membership alone = {0}, *membership = !comm || comm->remote.count ? NULL
                                                 : comm->ranks.count
                                                     ? membership_of(comm, process->rank)
                                                     : &alone;
    if (!membership)
        return;
    uint64_t key =
        hash_add(comm->key + (uint64_t)part->series, membership->numbers[part->series]++);
    struct meeting *meeting = (struct meeting *)waitlist_find(&trace->meetings, key);
    if (meeting)
        meeting->users++;
    else
        meeting = open_meeting(trace, key, part);
    compare_clocks(trace, meeting, part, party);
    if (!meeting->arrived || party->enter > meeting->last.enter)
        meeting->last = *party;
    if (part->root == process->rank)
        meeting->root = *party;
    if (meeting->members)
        meeting->members[membership->member] = *party;
    part->member = membership->member;
    part->meeting = meeting;
    if (++meeting->arrived == meeting->size)
        close_meeting(trace, meeting);
}
