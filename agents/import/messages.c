/* Pairs sends with receives as MPI does: by communicator, ranks and tag, in the order of posting.
 */
#include "agents/import/calls.h"

#include "base/hash.h"

#include <math.h>
#include <stddef.h>

enum {
    MOST_POSTED = 1024, /* receives behind one that is still open; then they overtake it */
    SMALL_MESSAGE = 1 << 16,
};

void half_release(struct replay *trace, struct half *half)
{
    if (half && !--half->users)
        pool_return(&trace->half_pool, half);
}

static bool has_rank(const int *ranks, size_t count, int rank)
{
    while (count && ranks[count - 1] != rank)
        count--;
    return count;
}

int comm_rank(const struct comm *comm, const struct trace_process *process, int named)
{
    if (!comm || named < 0)
        return NO_RANK;
    if (comm->global)
        return named;
    if (!comm->ranks.count)
        return process->rank;
    if (comm->remote.count && !has_rank(comm->remote.items, comm->remote.count, process->rank))
        return (size_t)named < comm->remote.count ? comm->remote.items[named] : NO_RANK;
    return (size_t)named < comm->ranks.count ? comm->ranks.items[named] : NO_RANK;
}

/* Matching */

static void pair(struct replay *trace, struct half *send, struct half *receive)
{
    bool possible = clocks_order(trace, &send->own, &receive->own, send->bytes <= SMALL_MESSAGE);
    send->other = receive->own;
    receive->other = send->own;
    send->state = receive->state = possible ? HALF_MATCHED : HALF_LOST;
}

static void give_up(struct replay *trace, struct half *half)
{
    half->state = HALF_LOST;
    half_release(trace, half);
}

/* Where receipts are missing from the trace, their sends are left over. Of the sends that were
 * there in time, only the last can have been waited for. */
static struct half *skip_leftovers(struct replay *trace, struct half *send,
                                   const struct half *receive)
{
    for (struct half *next;
         (next = (struct half *)waitlist_find(&trace->halves, send->waiter.key)) &&
         next->own.enter <= receive->own.leave;) {
        waitlist_remove(&trace->halves, &next->waiter);
        give_up(trace, send);
        send = next;
    }
    return send;
}

static void match(struct replay *trace, const struct trace_process *process, struct half *half)
{
    struct half *other = (struct half *)waitlist_find(&trace->halves, half->waiter.key);
    if (!other || other->receives == half->receives) {
        half->users++;
        struct half *dropped = (struct half *)waitlist_add(&trace->halves, &half->waiter);
        if (dropped)
            give_up(trace, dropped);
        return;
    }
    waitlist_remove(&trace->halves, &other->waiter);
    if (half->receives && process->loses_receipts)
        other = skip_leftovers(trace, other, half);
    pair(trace, half->receives ? other : half, half->receives ? half : other);
    half_release(trace, other);
}

/* A receive is matched once all that were posted before it have shown what they are. */
static void flush_posted(struct replay *trace, struct trace_process *process, size_t most)
{
    for (struct half *half;
         (half = process->first_posted) &&
         (half->complete || half->state == HALF_LOST || process->posted > most);) {
        process->first_posted = half->next_posted;
        process->posted--;
        half->queued = false;
        if (half->complete && half->state == HALF_OPEN)
            match(trace, process, half);
        half_release(trace, half);
    }
}

static void post(struct trace_process *process, struct half *half)
{
    *(process->first_posted ? &process->last_posted->next_posted : &process->first_posted) = half;
    process->last_posted = half;
    process->posted++;
    half->queued = true;
    half->users++;
}

void message_offer(struct replay *trace, struct trace_process *process, struct half *half)
{
    half->complete = true;
    if (half->queued)
        flush_posted(trace, process, MOST_POSTED);
    else if (half->state == HALF_OPEN)
        match(trace, process, half);
}

void messages_finish(struct replay *trace, struct trace_process *process)
{
    for (const struct half *half = process->first_posted; half; half = half->next_posted)
        process->loses_receipts |= !half->complete && half->state == HALF_OPEN && half->next_posted;
    flush_posted(trace, process, 0);
}

/* Requests */

static struct half *half_of_request(struct waiter *request)
{
    return request ? (struct half *)((char *)request - offsetof(struct half, request)) : NULL;
}

static uint64_t request_key(const struct location *location, const struct event *event)
{
    return hash_add(hash_add(0, location->process->id), event->request);
}

/* The caller becomes its user. */
static struct half *take_request(struct replay *trace, const struct location *location,
                                 const struct event *event)
{
    struct waiter *request = waitlist_find(&trace->requests, request_key(location, event));
    if (request)
        waitlist_remove(&trace->requests, request);
    return half_of_request(request);
}

static void abandon(struct replay *trace, struct half *half, bool cancelled)
{
    if (half && half->receives) {
        struct trace_process *process = half->own.location->process;
        half->state = HALF_LOST;
        process->loses_receipts |= !cancelled;
        flush_posted(trace, process, MOST_POSTED);
    }
    half_release(trace, half);
}

static void add_request(struct replay *trace, const struct location *location,
                        const struct event *event, struct half *half)
{
    abandon(trace, take_request(trace, location, event), false);
    half->users++;
    half->request.key = request_key(location, event);
    abandon(trace, half_of_request(waitlist_add(&trace->requests, &half->request)), false);
}

/* Events */

struct half *half_create(struct replay *trace, const struct call *call, bool receives)
{
    struct half *half = pool_take(&trace->half_pool, &trace->arena, sizeof *half);
    half->own = call->party;
    half->state = HALF_OPEN;
    half->receives = receives;
    half->complete = half->queued = false;
    half->users = 1;
    half->peer = NO_RANK;
    half->bytes = 0;
    half->next_posted = NULL;
    return half;
}

static void address(struct half *half, const struct trace_process *process,
                    const struct event *event)
{
    half->peer = comm_rank(event->comm, process, event->peer);
    half->tag = event->tag;
    half->bytes = event->bytes;
    if (half->peer < 0 || process->rank < 0) {
        half->state = HALF_LOST;
        return;
    }
    uint64_t from = (uint64_t)(half->receives ? half->peer : process->rank),
             to = (uint64_t)(half->receives ? process->rank : half->peer);
    half->waiter.key =
        hash_add(event->comm->key + (uint32_t)event->tag * 0x9e3779b97f4a7c15U, from << 32 | to);
}

static void add_part(struct call *call, enum record_kind kind, bool starts, bool ends,
                     struct half *half)
{
    VEC_PUSH(call->parts,
             (struct call_part){.kind = kind, .starts = starts, .ends = ends, .half = half});
}

static void count_send(struct trace_process *process, const struct event *event)
{
    int peer = comm_rank(event->comm, process, event->peer);
    if (peer < 0)
        return;
    struct message_total *volumes[] = {
        table_ensure(&process->traffic, (uint64_t)peer, sizeof(struct message_total)),
        &process->sizes[size_class_of(event->bytes)]};
    for (size_t i = 0; i < COUNT_OF(volumes); i++) {
        volumes[i]->count++;
        volumes[i]->bytes += event->bytes;
    }
}

static void take_send(struct replay *trace, struct location *location, const struct event *event)
{
    struct half *half = half_create(trace, location->call, false);
    address(half, location->process, event);
    add_part(location->call, RECORD_SEND, true,
             event->type == EVENT_SEND && !location->call->party.call->starts, half);
    if (event->type == EVENT_SEND_START)
        add_request(trace, location, event, half);
}

/* A call that only completes receives does not know when they were posted, unless a request tells.
 */
static void take_receipt(struct replay *trace, struct location *location, const struct event *event)
{
    struct call *call = location->call;
    struct half *half =
        event->type == EVENT_RECEIVE_END ? take_request(trace, location, event) : NULL;
    if (half && !half->receives) {
        half_release(trace, half);
        half = NULL;
    }
    bool own = !half && call->party.call->kind == KIND_PointToPoint;
    if (!half) {
        half = half_create(trace, call, true);
        half->own.posted = own ? half->own.enter : NAN;
        if (location->process->first_posted)
            post(location->process, half);
    }
    half->own.call = call->party.call;
    half->own.enter = call->party.enter;
    half->own.position = half->own.location == location ? half->own.position : call->party.position;
    half->own.location = location;
    address(half, location->process, event);
    add_part(call, RECORD_RECEIVE, own, true, half);
    call->receipts++;
}

static void take_start(struct replay *trace, struct location *location, const struct event *event)
{
    bool receives = event->type == EVENT_POST;
    struct half *half = half_create(trace, location->call, receives);
    add_part(location->call, receives ? RECORD_RECEIVE : RECORD_COLLECTIVE, true, false, half);
    add_request(trace, location, event, half);
    if (!receives)
        return;
    post(location->process, half);
    flush_posted(trace, location->process, MOST_POSTED);
}

static void take_send_end(struct replay *trace, struct location *location,
                          const struct event *event)
{
    struct half *half = take_request(trace, location, event);
    if (half && !half->receives && half->peer >= 0)
        add_part(location->call, RECORD_SEND, false, true, half);
    else
        abandon(trace, half, true);
}

/* A message outside any MPI region is counted, and gets a call of its own to keep the order. */
static void take_stray(struct replay *trace, struct location *location, const struct event *event)
{
    const char *name = event->type == EVENT_SEND         ? "MPI_Send"
                       : event->type == EVENT_SEND_START ? "MPI_Isend"
                       : event->type == EVENT_POST       ? "MPI_Irecv"
                       : event->type == EVENT_RECEIVE    ? "MPI_Recv"
                                                         : "MPI_Wait";
    if (event->type >= EVENT_COLLECTIVE)
        return;
    tree_spend(trace, location, event->time + location->process->shift);
    tree_enter(trace, location, trace_region(trace, name, NULL, 0, REGION_MPI), 0);
    if (!location->call)
        return;
    message_event(trace, location, event);
    tree_leave(trace, location, NULL);
}

void message_event(struct replay *trace, struct location *location, const struct event *event)
{
    if (!location->call) {
        take_stray(trace, location, event);
        return;
    }
    switch (event->type) {
    case EVENT_SEND:
    case EVENT_SEND_START:
        count_send(location->process, event);
        take_send(trace, location, event);
        break;
    case EVENT_SEND_END:
        trace->guessing = false;
        take_send_end(trace, location, event);
        break;
    case EVENT_RECEIVE:
    case EVENT_RECEIVE_END:
        trace->guessing &= event->type == EVENT_RECEIVE;
        take_receipt(trace, location, event);
        break;
    case EVENT_CANCEL:
        abandon(trace, take_request(trace, location, event), true);
        break;
    case EVENT_COLLECTIVE:
    case EVENT_COLLECTIVE_END:
        collective_event(location, event,
                         event->type == EVENT_COLLECTIVE ? NULL
                                                         : take_request(trace, location, event));
        break;
    default:
        take_start(trace, location, event);
    }
}
