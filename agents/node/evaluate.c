#include "agents/node/evaluate.h"

#include "agents/node/census.h"
#include "agents/node/places.h"
#include "base/arena.h"

#include <math.h>

/* The clocks of two cores agree to within this, and a call's ticks are read a little early. */
enum { SKEW_TICKS = 2000 };

/* A partner's call as patterns see it, with the way back to where it came from. */
struct other {
    struct event_call call;
    const struct partner *partner;
    const struct record *half;
};

/* Times are counted from the subject's entry, which keeps them exact. */
struct scene {
    const struct agent *agent;
    const struct process *process;
    const struct record *own;
    struct event_call *call;
    struct arena arena;
    bool unmatched;
};

static double time_of(const struct scene *scene, uint64_t ticks)
{
    return (double)(int64_t)(ticks - scene->own->enter) * scene->agent->timebase.tick;
}

/* A wait that is smaller than the error between two nodes' clocks may be none. */
static double partner_time(const struct scene *scene, const struct partner *partner, uint64_t ticks)
{
    bool doubtful = ticks > scene->own->enter && ticks - scene->own->enter <= partner->error;
    return doubtful ? 0 : time_of(scene, ticks);
}

static struct event_call call_of(uint32_t id, int rank, double enter, double leave)
{
    return (struct event_call){
        .name = call_name(id), .kind = call_kind(id), .rank = rank, .enter = enter, .leave = leave};
}

static const struct event_call *other_call(struct scene *scene, const struct part *part,
                                           const struct partner *partner)
{
    if (partner->rank == NO_RANK)
        return NULL;
    struct other *other = arena_alloc(&scene->arena, sizeof *other);
    *other = (struct other){.call = call_of(partner->call, partner->rank,
                                            partner_time(scene, partner, partner->enter),
                                            time_of(scene, partner->leave)),
                            .partner = partner,
                            .half = &part->record};
    return &other->call;
}

/* A call of the subject's own rank, of which only the entry may be known. */
static const struct event_call *own_call(struct scene *scene, uint32_t id, uint64_t enter,
                                         double leave)
{
    struct other *other = arena_alloc(&scene->arena, sizeof *other);
    other->call = call_of(id, scene->process->rank, time_of(scene, enter), leave);
    return &other->call;
}

static void append(struct message_list *list, const struct message *message)
{
    list->items[list->count++] = message;
}

static void add_receipt(struct scene *scene, const struct part *part, struct message *message)
{
    const struct record *record = &part->record;
    /* A message that was sent after it arrived is another one: the numbering has slipped. But a
     * call on a window need not wait for its notice. */
    if (scene->call->kind == KIND_OneSided ||
        part->first.enter <= record->leave + part->first.error + SKEW_TICKS)
        message->send = other_call(scene, part, &part->first);
    message->posted = time_of(scene, record->posted);
    message->recv = part->later ? own_call(scene, scene->process->shared->sites[record->site].call,
                                           record->enter, time_of(scene, record->leave))
                                : scene->call;
    if (part->later) {
        if (message->send)
            append(&scene->call->later, message);
        return;
    }
    scene->unmatched |= !message->send;
    append(&scene->call->incoming, message);
    if (record->flags & RECORD_ENDS)
        append(&scene->call->own, message);
}

static void add_send(struct scene *scene, const struct part *part, struct message *message)
{
    const struct record *record = &part->record;
    if (part->first.leave + part->first.error + SKEW_TICKS >= record->posted)
        message->recv = other_call(scene, part, &part->first);
    message->posted = message->recv ? partner_time(scene, &part->first, part->first.posted) : NAN;
    if (record->flags & RECORD_STARTS) {
        message->send = scene->call;
        append(&scene->call->own, message);
    } else {
        struct event_call *start =
            (struct event_call *)own_call(scene, CALL_Isend, record->posted, NAN);
        start->name = NULL; /* the ring does not say which of the starting calls it was */
        message->send = start;
    }
    if (record->flags & RECORD_ENDS) {
        scene->unmatched |= !message->recv;
        append(&scene->call->outgoing, message);
    }
}

static void add_collective(struct scene *scene, const struct part *part)
{
    const struct record *record = &part->record;
    bool whole = part->found >= record->size;
    struct collective *collective = arena_alloc(&scene->arena, sizeof *collective);
    *collective = (struct collective){.shape = record->shape,
                                      .call = scene->call,
                                      .root = other_call(scene, part, &part->root),
                                      .last = whole ? other_call(scene, part, &part->first) : NULL,
                                      .bytes = (double)record->bytes,
                                      .is_root = record->peer == scene->process->rank};
    scene->unmatched |= !whole;
    scene->call->collectives[scene->call->collective_count++] = collective;
}

static void add_access(struct scene *scene, const struct part *part)
{
    bool whole = !(part->record.flags & RECORD_NUMBERED) || part->found >= part->record.size;
    double held = fmin((double)part->held * scene->agent->timebase.tick, scene->call->leave);
    scene->call->locked_out = whole ? held : NAN;
    scene->call->holder = other_call(scene, part, &part->first);
    scene->unmatched |= !whole;
}

static void set_scene(struct scene *scene, const struct subject *subject)
{
    struct event_call *call = scene->call;
    size_t size = subject->parts.count * sizeof(void *);
    *call = call_of(scene->process->shared->sites[scene->own->site].call, subject->rank, 0,
                    time_of(scene, scene->own->leave));
    call->examined = true;
    struct message_list *lists[] = {&call->incoming, &call->outgoing, &call->later, &call->own};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        lists[i]->items = arena_alloc(&scene->arena, size);
    call->collectives = arena_alloc(&scene->arena, size);

    VEC_EACH (part, subject->parts) {
        const struct record *record = &part->record;
        call->transfers += !part->later && record->kind != RECORD_PLAIN;
        bool completes = record->flags & (RECORD_ENDS | RECORD_PEEKS);
        struct message *message = arena_alloc(&scene->arena, sizeof *message);
        *message = (struct message){.bytes = (double)record->bytes, .tag = record->tag};
        if (record->kind == RECORD_SEND)
            add_send(scene, part, message);
        else if (record->kind == RECORD_RECEIVE && completes)
            add_receipt(scene, part, message);
        else if (record->kind == RECORD_COLLECTIVE && completes)
            add_collective(scene, part);
        else if (record->kind == RECORD_ACCESS)
            add_access(scene, part);
    }
}

static bool sampled_fast(const struct agent *agent, const struct record *call)
{
    return call->enter > agent->fast_from && call->leave < agent->fast_until;
}

/* The late moment of a receiver is when it posted the receive, not when it completed it. */
static void plan_blame(const struct scene *scene, struct subject *subject, struct match match,
                       struct wire_blame blame)
{
    const struct other *late = (const struct other *)match.cause;
    if (match.cause == scene->call || !late->partner || late->call.rank == subject->rank)
        return;
    blame.rank = (uint64_t)late->call.rank;
    struct question question = {.kind = ASK_BLAME,
                                .world = subject->world,
                                .rank = late->partner->rank,
                                .asker = subject->rank,
                                .record = *late->half,
                                .late = late->half->kind == RECORD_SEND ? late->partner->posted
                                                                        : late->partner->enter,
                                .activity = late->partner->activity,
                                .wait = (uint64_t)(match.value / scene->agent->timebase.tick),
                                .weight = sampled_fast(scene->agent, scene->own)
                                              ? (uint32_t)(scene->agent->fast_hertz / CENSUS_HERTZ)
                                              : 1,
                                .blame = blame};
    VEC_PUSH(subject->blames, question);
}

void evaluate_subject(struct agent *agent, struct process *process, struct subject *subject)
{
    static struct arena arena; /* kept, as a subject is far smaller than a block */
    struct event_call call;
    struct scene scene = {agent, process, &subject->parts.items[0].record, &call, arena, false};
    set_scene(&scene, subject);
    agent->unmatched += scene.unmatched;

    const struct order *order = subject->order;
    struct site *site = place_site(agent, process, scene.own->site);
    unsigned stratum = stratum_of(scene.own->leave - scene.own->enter);
    bool blamed = ring_marked(&process->ring, subject->position, MARK_BLAMED);
    call_sample_offer(&site->sample, stratum, &call, (size_t)process->shared->size);
    site->sample_changed = true;
    VEC_EACH (pattern, order->patterns) {
        struct match match =
            patterns_run(agent->patterns, *pattern, &call, order->causes[*pattern] && !blamed);
        if (!match.known || patterns_on_locks(agent->patterns, *pattern))
            continue;
        struct finding *finding = table_ensure(&site->tallies, (uint64_t)*pattern, sizeof *finding);
        finding->pattern = *pattern;
        if (order->asked.experiment > finding->experiment)
            finding->experiment = (uint32_t)order->asked.experiment;
        tally_add(&finding->tally, stratum, match.value, call.leave);
        site->examined_anew = true;
        if (match.cause)
            plan_blame(&scene, subject, match,
                       (struct wire_blame){.world = subject->world,
                                           .site = site->key,
                                           .pattern = (uint64_t)*pattern,
                                           .stratum = stratum,
                                           .experiment = order->asked.experiment});
    }
    if (subject->blames.count && subject->position >= ring_tail(&process->ring))
        ring_mark(&process->ring, subject->position, MARK_BLAMED);
    arena = scene.arena;
    arena_reset(&arena);
}
