/* Keeps the calls that fall into the windows of the timeline. */
#include "agents/import/calls.h"

static const struct party *partner_of(const struct call_part *part, int rank)
{
    if (!part->ends)
        return NULL;
    if (part->kind != RECORD_COLLECTIVE)
        return part->half && part->half->state == HALF_MATCHED ? &part->half->other : NULL;
    const struct meeting *meeting = part->meeting;
    if (!meeting || meeting->members || meeting->doubtful ||
        (part->shape == SHAPE_ToRoot && part->root != rank))
        return NULL;
    return part->shape == SHAPE_FromRoot ? &meeting->root : &meeting->last;
}

void glimpse_call(struct replay *trace, const struct call *call)
{
    const struct location *location = call->party.location;
    struct trace_process *process = location->process;
    if (!trace->has_origin)
        trace->origin = location->first;
    trace->has_origin = true;
    struct wire_stint stint = {process->id, .kind = STINT_CALL, .place = call->site->key,
                               .start = call->party.enter - trace->origin,
                               .end = call->party.leave - trace->origin};
    if (glimpse_left(&process->budget, stint.end, trace->ranks.count) <= 0)
        return;
    while (process->locations.items[stint.thread] != location)
        stint.thread++;
    for (size_t i = 0; i < call->parts.count || i == 0; i++) {
        const struct call_part *part = i < call->parts.count ? &call->parts.items[i] : NULL;
        const struct party *partner = part ? partner_of(part, process->rank) : NULL;
        bool known = partner && partner->location, receives = known && part->kind == RECORD_RECEIVE;
        stint.moment =
            !known ? NAN
                   : (part->kind == RECORD_SEND ? partner->posted : partner->enter) - trace->origin;
        stint.sender = receives ? partner->location->process->rank : NO_RANK;
        stint.bytes = receives ? part->half->bytes : 0;
        VEC_PUSH(process->stints, stint);
        stint.kind = STINT_TRANSFER;
        process->budget.used++;
    }
    if (glimpse_left(&process->budget, 0, trace->ranks.count) <= 0)
        VEC_PUSH(process->stints, (struct wire_stint){process->id, .kind = STINT_CUT,
                                                      .start = stint.end, .end = stint.end});
}
