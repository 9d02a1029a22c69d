/* Counts each MPI call, and keeps it until its partners have been read. */
#include "agents/import/calls.h"

#include <math.h>

enum {
    ROUND = 256,       /* calls between two looks at those that wait, and 4 more for each rank */
    LATER_ROUNDS = 16, /* for which a call waits for its rank's next receipts */
    ALL_WAITING = 1 << 16, /* calls, which the ranks share */
    LEAST_WAITING = 2048,
};

static const double TICKS = 3e9; /* a second, for the strata */

void call_begin(struct replay *trace, struct location *location, struct node *site)
{
    struct call *call = trace->spare_calls;
    if (call)
        trace->spare_calls = call->next;
    else
        call = arena_alloc(&trace->arena, sizeof *call);
    call->party = (struct party){site->region, location,       location->time,
                                 NAN,          location->time, location->position};
    call->site = site;
    call->parts.count = call->receipts = 0;
    call->next = call->next_receiver = NULL;
    call->guessed = false;
    location->call = call;
    location->call_depth = location->stack.count;
}

static void release(struct replay *trace, struct call *call)
{
    VEC_EACH (part, call->parts) {
        half_release(trace, part->half);
        meeting_release(trace, part->meeting);
    }
    call->next = trace->spare_calls;
    trace->spare_calls = call;
}

static void settle(struct replay *trace, struct call *call)
{
    if (call->guessed && !trace->surveying)
        guess_receipt(trace, call);
    if (!trace->surveying)
        scene_examine(trace, call);
    release(trace, call);
}

static bool has_partners(const struct replay *trace, const struct call *call)
{
    VEC_EACH (part, call->parts) {
        bool needed = part->ends || (part->kind == RECORD_SEND && trace->needs & NEEDS_STARTED);
        const struct meeting *meeting = part->meeting;
        if (needed && (part->kind == RECORD_COLLECTIVE
                           ? meeting && !meeting->lost && meeting->arrived < meeting->size
                           : part->half->state == HALF_OPEN))
            return false;
    }
    return !call->guessed || call->party.leave < trace->horizon;
}

static bool has_later(const struct replay *trace, const struct trace_process *process,
                      const struct call *call)
{
    size_t found = 0;
    if (!call->receipts || !(trace->needs & NEEDS_LATER) ||
        trace->round - call->round > LATER_ROUNDS)
        return true;
    for (const struct call *next = call->next_receiver; next && found < LATER_MESSAGES;
         next = next->next_receiver) {
        VEC_EACH (part, next->parts)
            if (part->kind == RECORD_RECEIVE && part->ends && part->half->state == HALF_OPEN)
                return false;
        found += next->receipts;
    }
    return found >= LATER_MESSAGES || process->newest->number - call->number > LATER_RECORDS;
}

/* Beyond `most`, calls are examined with what is known. */
static void drain(struct replay *trace, struct trace_process *process, size_t most)
{
    for (struct call *call; (call = process->oldest) &&
                            (process->waiting > most ||
                             (has_partners(trace, call) && has_later(trace, process, call)));) {
        process->oldest = call->next;
        process->waiting--;
        if (process->last_receiver == call)
            process->last_receiver = NULL;
        settle(trace, call);
    }
}

static void enqueue(struct replay *trace, struct trace_process *process, struct call *call)
{
    call->round = trace->round;
    call->number = process->oldest ? process->newest->number + 1 : 0;
    *(process->oldest ? &process->newest->next : &process->oldest) = call;
    process->newest = call;
    process->waiting++;
    if (call->receipts && process->last_receiver)
        process->last_receiver->next_receiver = call;
    if (call->receipts)
        process->last_receiver = call;
    if (trace->until_round--)
        return;
    size_t share = ALL_WAITING / trace->processes.entries.count;
    trace->until_round = ROUND + 4 * trace->processes.entries.count;
    trace->round++;
    trace->horizon = INFINITY;
    TABLE_EACH (const struct trace_process, each, trace->processes) {
        trace->horizon = fmin(trace->horizon, each->locations.items[0]->time);
    }
    TABLE_EACH (struct trace_process, each, trace->processes)
        drain(trace, each, share > LEAST_WAITING ? share : LEAST_WAITING);
}

/* What a call has moved, as a search counts it. */
struct moved {
    uint64_t sent, delivered, received;
};

static void commit_message(struct replay *trace, struct call *call, struct call_part *part,
                           struct past *past, struct moved *moved)
{
    struct half *half = part->half;
    struct site_counts *site = call->site->site;
    if (part->kind == RECORD_SEND) {
        moved->sent += part->starts ? half->bytes : 0;
        moved->delivered += part->ends ? half->bytes : 0;
    } else if (part->ends) {
        moved->received += half->bytes;
        site->source =
            site->source == NO_RANK || site->source == half->peer ? half->peer : MANY_RANKS;
    }
    past->peers |= part->ends ? peer_bit(half->peer) : 0;
    if (part->kind == RECORD_SEND ? part->starts : part->ends) {
        half->own.leave = call->party.leave;
        message_offer(trace, call->party.location->process, half);
    }
}

static void commit_collective(struct replay *trace, struct call *call, struct call_part *part,
                              struct past *past, struct moved *moved)
{
    if (!part->ends) {
        part->half->own.leave = call->party.leave;
        return;
    }
    collective_join(trace, call->party.location->process, part,
                    part->half ? &part->half->own : &call->party);
    moved->sent += part->bytes;
    moved->delivered += part->starts ? part->bytes : 0;
    past->peers |= part->comm ? part->comm->peers : 0;
    past->all |= part->starts && part->shape <= SHAPE_AllToAll && part->series == SERIES_PLAIN;
    past->alone = false;
}

static void count(struct call *call, struct moved moved, double seconds)
{
    struct site_counts *site = call->site->site;
    uint64_t out = moved.sent > moved.delivered ? moved.sent : moved.delivered;
    site->transfers += (double)call->parts.count;
    site->bytes += (double)(out > moved.received ? out : moved.received);
    site->bytes_opposite += (double)(out > moved.received ? moved.received : out);
    site->bytes_sent += (double)moved.sent;
    site->bytes_delivered += (double)moved.delivered;
    site->time_in_team += call->party.location->teams ? seconds : 0;
    if (call->party.call->kind == KIND_Poll && !call->parts.count) {
        site->failed_polls++;
        site->polling_time += seconds;
    }
    call->stratum = stratum_of((uint64_t)(int64_t)fmin(seconds * TICKS, 1e18));
    site->strata[call->stratum].seconds += seconds;
    site->strata[call->stratum].calls++;
}

void call_end(struct replay *trace, struct location *location)
{
    struct call *call = location->call;
    struct region *region = (struct region *)call->party.call;
    location->call = NULL;
    call->party.leave = location->time;
    if (region->kind == KIND_Teardown)
        VEC_PUSH(call->parts, (struct call_part){.kind = RECORD_COLLECTIVE,
                                                 .starts = true,
                                                 .ends = true,
                                                 .comm = trace->world,
                                                 .root = NO_RANK});
    struct past *past = history_add(trace, location, call->site);
    location->cut = location->position;
    past->start = call->party.enter;
    past->seconds = call->party.leave - call->party.enter;
    past->alone = call->parts.count == 1;
    struct moved moved = {0};
    bool waits = false;
    VEC_EACH (part, call->parts) {
        (part->kind == RECORD_COLLECTIVE ? commit_collective : commit_message)(trace, call, part,
                                                                               past, &moved);
        waits |= part->ends || part->kind == RECORD_SEND;
        region->recorded = true;
    }
    count(call, moved, past->seconds);
    trace->calls++;
    if (trace->guessing)
        guess_from_call(trace, call);
    if (waits || call->guessed)
        enqueue(trace, location->process, call);
    else
        settle(trace, call);
}

void calls_finish(struct replay *trace)
{
    TABLE_EACH (struct trace_process, process, trace->processes)
        messages_finish(trace, process);
    TABLE_EACH (struct trace_process, process, trace->processes)
        drain(trace, process, 0);
}

void calls_free(struct replay *trace)
{
    trace->surveying = true;
    TABLE_EACH (struct trace_process, process, trace->processes) {
        drain(trace, process, 0);
        VEC_EACH (location, process->locations)
            if ((*location)->call)
                release(trace, (*location)->call);
    }
    for (struct call *call = trace->spare_calls; call; call = call->next)
        VEC_FREE(call->parts);
    for (size_t i = 0; trace->meetings.buckets && i <= trace->meetings.mask; i++)
        for (struct waiter *waiter = trace->meetings.buckets[i].first; waiter;
             waiter = waiter->next)
            free(((struct meeting *)waiter)->members);
}
