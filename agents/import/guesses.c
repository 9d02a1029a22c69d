/* A call that waits while its rank has a receive open is taken to wait for the last message that
 * was sent to the rank meanwhile, unless a blocking receive has taken that. */
#include "agents/import/calls.h"

#include <math.h>

enum { MOST_ARRIVALS = 4096 };

static void drop_arrivals(struct replay *trace, struct trace_process *process, double before)
{
    size_t kept = 0;
    VEC_EACH (half, process->arrivals) {
        if ((*half)->own.enter < before)
            half_release(trace, *half);
        else
            process->arrivals.items[kept++] = *half;
    }
    process->arrivals.count = kept;
}

static void announce(struct replay *trace, struct half *send)
{
    struct trace_process *to =
        (size_t)send->peer < trace->ranks.count ? trace->ranks.items[send->peer] : NULL;
    if (!to)
        return;
    if (to->arrivals.count >= MOST_ARRIVALS)
        drop_arrivals(trace, to,
                      nextafter(to->arrivals.items[MOST_ARRIVALS / 2]->own.enter, INFINITY));
    send->users++;
    VEC_PUSH(to->arrivals, send);
}

void guess_from_call(struct replay *trace, struct call *call)
{
    struct trace_process *process = call->party.location->process;
    struct region *region = (struct region *)call->party.call;
    VEC_EACH (part, call->parts) {
        process->open_requests += !part->ends;
        process->expects |= !part->ends && part->kind == RECORD_RECEIVE;
        if (part->kind == RECORD_SEND)
            announce(trace, part->half);
    }
    if (region->kind != KIND_Completion || call->parts.count || !process->expects)
        return;
    call->guessed = region->recorded = true;
    process->open_requests =
        strcmp(region->name, "MPI_Waitall") == 0 ? 0 : process->open_requests - 1;
    process->expects = process->open_requests;
}

void guess_receipt(struct replay *trace, struct call *call)
{
    struct trace_process *process = call->party.location->process;
    drop_arrivals(trace, process, call->party.enter);
    const struct half *last = NULL;
    VEC_EACH (send, process->arrivals)
        if ((*send)->state != HALF_MATCHED && (*send)->own.enter <= call->party.leave &&
            (!last || (*send)->own.enter > last->own.enter))
            last = *send;
    if (!last)
        return;
    struct half *half = half_create(trace, call, true);
    half->own.posted = NAN;
    half->other = last->own;
    half->state = HALF_MATCHED;
    half->bytes = last->bytes;
    half->tag = last->tag;
    VEC_PUSH(call->parts, (struct call_part){.kind = RECORD_RECEIVE, .ends = true, .half = half});
    trace->guesses++;
}
