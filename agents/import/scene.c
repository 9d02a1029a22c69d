/* Shows a call with its partners to the patterns. Calls of one make-up are laid out at the same
 * addresses, so that a formula can stand in for the evaluator. */
#include "agents/import/calls.h"

#include <math.h>

enum {
    FORMULA_FROM = 16, /* calls of a make-up, after which it gets one */
    MOST_PARTS = 128,  /* of a call that a formula is made for */
    MOST_MAKE_UPS = 4096,
    RECENT = 64,
};

struct other {
    struct event_call call;
    const struct party *party;
};

struct make_up {
    uint64_t key, seen;
    struct asl_formula *formula;
    VEC(struct result {
        int pattern;
        const double *value; /* NULL if the evaluator must run it */
    })
    results; /* of the patterns that can be other than 0 */
};

struct scene {
    struct event_call call;
    uint64_t key; /* of all in it that is no number */
    bool unmatched;
    size_t room, other_count, message_count;
    struct other *others;
    struct message *messages;
    struct collective *collectives;
    struct arena arena;
    struct table make_ups;
    struct make_up *recent[RECENT];
};

struct scene *scene_create(void)
{
    return xcalloc(1, sizeof(struct scene));
}

static void clear(struct scene *scene)
{
    TABLE_EACH (struct make_up, make_up, scene->make_ups) {
        asl_formula_destroy(make_up->formula);
        VEC_FREE(make_up->results);
    }
    table_free_values(&scene->make_ups);
    arena_free(&scene->arena);
    *scene = (struct scene){0};
}

void scene_destroy(struct scene *scene)
{
    clear(scene);
    free(scene);
}

static void make_room(struct scene *scene, size_t room)
{
    clear(scene);
    struct event_call *call = &scene->call;
    struct message_list *lists[] = {&call->incoming, &call->outgoing, &call->later, &call->own};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        lists[i]->items = arena_alloc(&scene->arena, room * sizeof(void *));
    call->collectives = arena_alloc(&scene->arena, room * sizeof(void *));
    call->examined = true;
    scene->others = arena_alloc(&scene->arena, 2 * room * sizeof *scene->others);
    scene->messages = arena_alloc(&scene->arena, room * sizeof *scene->messages);
    scene->collectives = arena_alloc(&scene->arena, room * sizeof *scene->collectives);
    scene->room = room;
}

static inline void note(struct scene *scene, uint64_t fact)
{
    scene->key = ((scene->key << 29 | scene->key >> 35) ^ fact) * 0x9e3779b97f4a7c15U;
}

static inline void show(struct scene *scene, struct event_call *call, const struct party *party)
{
    call->name = party->call->name;
    call->kind = party->call->kind;
    call->rank = party->location->process->rank;
    call->enter = party->enter;
    call->leave = party->leave;
    note(scene, party->call->key);
}

static inline const struct event_call *show_other(struct scene *scene, const struct party *party)
{
    if (!party || !party->location) {
        note(scene, 1);
        return NULL;
    }
    struct other *other = &scene->others[scene->other_count++];
    other->party = party;
    show(scene, &other->call, party);
    return &other->call;
}

/* `here` says that the rank's own end is the call under examination. */
static inline struct message *show_message(struct scene *scene, const struct half *half, bool here)
{
    struct message *message = &scene->messages[scene->message_count++];
    const struct event_call *own = here ? &scene->call : show_other(scene, &half->own);
    const struct event_call *other =
        show_other(scene, half->state == HALF_MATCHED ? &half->other : NULL);
    *message = (struct message){half->receives ? other : own, half->receives ? own : other,
                                half->receives ? half->own.posted
                                : other        ? half->other.posted
                                               : NAN,
                                (double)half->bytes, half->tag};
    return message;
}

static void show_collective(struct scene *scene, const struct call_part *part, int rank)
{
    const struct meeting *meeting = part->meeting;
    bool whole = meeting && meeting->arrived == meeting->size && !meeting->doubtful;
    struct collective *collective = &scene->collectives[scene->call.collective_count];
    *collective = (struct collective){.shape = part->shape,
                                      .call = &scene->call,
                                      .bytes = (double)part->bytes,
                                      .is_root = part->root == rank};
    note(scene, 2 * part->shape + collective->is_root);
    collective->root = show_other(scene, meeting ? &meeting->root : NULL);
    collective->last = show_other(scene, !whole             ? NULL
                                         : meeting->members ? &meeting->members[part->member]
                                                            : &meeting->last);
    scene->call.collectives[scene->call.collective_count++] = collective;
    scene->unmatched |= !whole;
}

static inline void append(struct message_list *list, const struct message *message)
{
    list->items[list->count++] = message;
}

static void show_part(struct scene *scene, const struct call_part *part, int rank)
{
    struct event_call *call = &scene->call;
    bool sends = part->kind == RECORD_SEND;
    note(scene, 4 * part->kind + 2 * part->starts + part->ends);
    if (!part->ends && !sends)
        return;
    if (part->kind == RECORD_COLLECTIVE) {
        show_collective(scene, part, rank);
        return;
    }
    const struct message *message = show_message(scene, part->half, !sends || part->starts);
    if (!sends || part->starts)
        append(&call->own, message);
    if (part->ends)
        append(sends ? &call->outgoing : &call->incoming, message);
    scene->unmatched |= part->ends && part->half->state != HALF_MATCHED;
}

static void show_later(struct scene *scene, const struct call *call)
{
    struct message_list *later = &scene->call.later;
    for (const struct call *next = call->next_receiver;
         next && later->count < LATER_MESSAGES && next->number - call->number <= LATER_RECORDS;
         next = next->next_receiver)
        VEC_EACH (part, next->parts)
            if (part->kind == RECORD_RECEIVE && part->ends && part->half->state == HALF_MATCHED &&
                later->count < LATER_MESSAGES)
                append(later, show_message(scene, part->half, false));
    note(scene, later->count);
}

static void set_scene(struct scene *scene, const struct call *call)
{
    if (call->parts.count + LATER_MESSAGES > scene->room)
        make_room(scene, 2 * (call->parts.count + MOST_PARTS));
    struct event_call *shown = &scene->call;
    scene->key = call->parts.count;
    scene->other_count = scene->message_count = shown->collective_count = 0;
    shown->incoming.count = shown->outgoing.count = shown->later.count = shown->own.count = 0;
    shown->transfers = call->parts.count;
    scene->unmatched = false;
    show(scene, shown, &call->party);
    VEC_EACH (part, call->parts)
        show_part(scene, part, call->party.location->process->rank);
    show_later(scene, call);
}

static void make_formula(struct replay *trace, struct make_up *make_up)
{
    make_up->formula = patterns_formula(trace->patterns);
    for (int i = 0; i < (int)trace->import->program->pattern_count; i++) {
        const double *value =
            patterns_fold(trace->patterns, make_up->formula, i, &trace->scene->call);
        if (!value || !asl_formula_is_zero(make_up->formula, value))
            VEC_PUSH(make_up->results, (struct result){i, value});
    }
    asl_formula_finish(make_up->formula);
}

/* NULL unless it has a formula. */
static const struct make_up *make_up_of(struct replay *trace, struct scene *scene)
{
    struct make_up **recent = &scene->recent[scene->key >> 58], *make_up = *recent;
    if (make_up && make_up->key == scene->key)
        return make_up;
    bool admitted =
        scene->call.transfers <= MOST_PARTS && scene->make_ups.entries.count < MOST_MAKE_UPS;
    make_up = admitted ? table_ensure(&scene->make_ups, scene->key, sizeof *make_up)
                       : table_get(&scene->make_ups, scene->key);
    if (!make_up || ++make_up->seen < FORMULA_FROM)
        return NULL;
    if (!make_up->formula)
        make_formula(trace, make_up);
    make_up->key = scene->key;
    return *recent = make_up;
}

/* Ever fewer waits are traced, each in proportion to its length. */
static void find_cause(struct replay *trace, const struct call *call, int pattern, double wait)
{
    struct yield *yield = &call->site->site->yields[pattern];
    const struct event_call *cause =
        patterns_run(trace->patterns, pattern, &trace->scene->call, true).cause;
    const struct party *late =
        cause && cause != &trace->scene->call ? ((const struct other *)cause)->party : NULL;
    if (late && late->location->process != call->party.location->process)
        history_blame(trace, &call->party, late, wait, yield->owed / wait,
                      (struct wire_blame){.site = call->site->key, .pattern = (uint64_t)pattern});
    yield->owed = 0;
}

static inline void add_value(struct replay *trace, const struct call *call, int pattern,
                             double value)
{
    struct yield *yield = &call->site->site->yields[pattern];
    if (isnan(value)) {
        yield->blind += call->party.leave - call->party.enter;
        return;
    }
    yield->value += value;
    yield->owed += value;
    if (value > 0 && history_is_due(yield->owed, yield->value) &&
        trace->import->program->patterns[pattern].cause_attribute >= 0)
        find_cause(trace, call, pattern, value);
}

static double evaluate(struct replay *trace, int pattern)
{
    struct match match = patterns_run(trace->patterns, pattern, &trace->scene->call, false);
    return match.known ? match.value : NAN;
}

void scene_examine(struct replay *trace, const struct call *call)
{
    struct scene *scene = trace->scene;
    set_scene(scene, call);
    trace->unmatched += scene->unmatched;
    if ((unsigned)call->party.location->process->rank < GLIMPSE_RANKS)
        glimpse_call(trace, call);
    call_sample_offer(&call->site->site->sample, call->stratum, &scene->call, trace->ranks.count);
    const struct make_up *make_up = make_up_of(trace, scene);
    if (!make_up) {
        for (int i = 0; i < (int)trace->import->program->pattern_count; i++)
            add_value(trace, call, i, evaluate(trace, i));
        return;
    }
    asl_formula_run(make_up->formula);
    VEC_EACH (result, make_up->results)
        add_value(trace, call, result->pattern,
                  result->value ? *result->value : evaluate(trace, result->pattern));
}
