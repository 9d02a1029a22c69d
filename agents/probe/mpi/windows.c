#include "agents/probe/mpi/windows.h"

#include <stdlib.h>

enum notice { NOTICE_POSTED, NOTICE_COMPLETED }; /* their tags */

static void notice(struct call *call, struct comm *window, int peer, enum notice tag,
                   enum record_kind kind, uint8_t part)
{
    message_record(call, kind, part, window, peer, tag, 0, part != RECORD_PEEKS);
}

static void notices(struct call *call, struct comm *window, const struct epoch *epoch,
                    enum notice tag, enum record_kind kind, uint8_t part)
{
    for (int i = 0; epoch->open && i < epoch->size; i++)
        notice(call, window, epoch->world ? epoch->world[i] : i, tag, kind, part);
}

static void open_epoch(struct epoch *epoch, MPI_Group group)
{
    free(epoch->world);
    group_translate(group, &epoch->size, &epoch->world);
    epoch->open = true;
}

void window_posted(struct call *call, struct comm *window, MPI_Group origins)
{
    if (!window)
        return;
    open_epoch(&window->exposure, origins);
    notices(call, window, &window->exposure, NOTICE_POSTED, RECORD_SEND, RECORD_STARTS);
}

/* MPI may wait for the post here, in an access, or in the completion. */
void window_started(struct call *call, struct comm *window, MPI_Group targets)
{
    if (!window)
        return;
    open_epoch(&window->access, targets);
    notices(call, window, &window->access, NOTICE_POSTED, RECORD_RECEIVE, RECORD_PEEKS);
}

void window_completed(struct call *call, struct comm *window)
{
    if (!window)
        return;
    notices(call, window, &window->access, NOTICE_POSTED, RECORD_RECEIVE, RECORD_ENDS);
    notices(call, window, &window->access, NOTICE_COMPLETED, RECORD_SEND, RECORD_STARTS);
    window->access.open = false;
}

void window_awaited(struct call *call, struct comm *window)
{
    if (!window)
        return;
    notices(call, window, &window->exposure, NOTICE_COMPLETED, RECORD_RECEIVE, RECORD_ENDS);
    window->exposure.open = false;
}

static struct slot *lock_on(const struct comm *window, int target)
{
    return window && target != MPI_PROC_NULL ? map_find(&window->locks, (uint64_t)target + 1)
                                             : NULL;
}

/* MPI may likewise take a lock in any call up to its release. */
static void record_access(struct call *call, const struct comm *window, int target,
                          const struct slot *lock, uint8_t part)
{
    struct record *record =
        call_record(call, RECORD_ACCESS, part | (lock && window->named ? RECORD_NUMBERED : 0));
    record->posted = lock ? lock->word : 0;
    record->shape = lock && lock->word & 1;
    record->bytes = call->sent + call->received;
    record->comm = window->id;
    record->size = window->size;
    record->peer = target == ALL_TARGETS ? MANY_RANKS : comm_world_rank(window, target);
}

void window_locked(struct call *call, struct comm *window, int target, bool exclusive)
{
    struct slot *lock = lock_on(window, target);
    if (!lock && window && target != MPI_PROC_NULL)
        lock = map_add(&window->locks, (uint64_t)target + 1);
    if (!lock)
        return;
    lock->word = (call->leave & ~(uint64_t)1) | exclusive;
    record_access(call, window, target, lock, RECORD_STARTS);
}

static struct slot *covering_lock(const struct comm *window, int target)
{
    struct slot *lock = lock_on(window, target);
    return lock ? lock : lock_on(window, ALL_TARGETS);
}

void window_flushed(struct call *call, struct comm *window, int target)
{
    if (window)
        record_access(call, window, target, covering_lock(window, target), 0);
}

void window_unlocked(struct call *call, struct comm *window, int target)
{
    struct slot *lock = lock_on(window, target);
    if (!lock)
        return;
    record_access(call, window, target, lock, RECORD_ENDS);
    map_remove(&window->locks, lock);
}

void window_accessed(struct call *call, struct comm *window, int target, uint64_t sent,
                     uint64_t received)
{
    call->sent = sent;
    call->received = received;
    if (window && window->access.open) {
        notice(call, window, comm_world_rank(window, target), NOTICE_POSTED, RECORD_RECEIVE,
               RECORD_PEEKS);
        return;
    }
    call->site->transfers++;
    window_flushed(call, window, target);
}
