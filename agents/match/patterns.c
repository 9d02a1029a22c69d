#include "agents/match/patterns.h"

#include "asl/eval.h"
#include "base/alloc.h"

enum field {
    FIELD_NONE,
#define ATTRIBUTE(class, name) class##_##name,
#include "agents/wire/attributes.def"
};

struct patterns {
    const struct asl_program *program;
    enum field *fields; /* by attribute */
    int call_class, message_class, collective_class, lock_class;
    struct arena scratch;
    struct asl_host host;
};

static struct asl_value set_of(struct patterns *patterns, const struct event_call *call,
                               const void *items, size_t count)
{
    static const struct asl_set empty;
    if (!call->examined || !count)
        return asl_set(call->examined ? &empty : NULL);
    struct asl_set *set =
        arena_alloc(&patterns->scratch, sizeof *set + count * sizeof(struct asl_value));
    struct asl_value *values = (struct asl_value *)(set + 1);
    for (size_t i = 0; i < count; i++)
        values[i] = asl_object(((const void *const *)items)[i]);
    *set = (struct asl_set){.count = count, .items = values};
    return asl_set(set);
}

/* The numbers that differ between events of one make-up. */
static const double *locate(void *context, const void *object, int attribute)
{
    const struct event_call *call = object;
    const struct message *message = object;
    const struct event_lock *lock = object;
    switch (((const struct patterns *)context)->fields[attribute]) {
    case Call_rank:
        return &call->rank;
    case Call_enter:
        return &call->enter;
    case Call_leave:
        return &call->leave;
    case Message_posted:
        return &message->posted;
    case Message_bytes:
        return &message->bytes;
    case Message_tag:
        return &message->tag;
    case Collective_bytes:
        return &((const struct collective *)object)->bytes;
    case Lock_rank:
        return &lock->rank;
    case Lock_enter:
        return &lock->enter;
    case Lock_leave:
        return &lock->leave;
    default:
        return NULL;
    }
}

static struct asl_value read_event(void *context, const void *object, int attribute)
{
    struct patterns *patterns = context;
    const struct event_call *call = object;
    const struct message *message = object;
    const struct collective *collective = object;
    if (!object)
        return ASL_UNKNOWN;
    const double *number = locate(context, object, attribute);
    switch (patterns->fields[attribute]) {
    case Call_name:
        return asl_text(call->name);
    case Call_kind:
        return asl_number(call->kind);
    case Call_transfers:
        return call->examined ? asl_number((double)call->transfers) : ASL_UNKNOWN;
    case Call_incoming:
        return set_of(patterns, call, call->incoming.items, call->incoming.count);
    case Call_outgoing:
        return set_of(patterns, call, call->outgoing.items, call->outgoing.count);
    case Call_later:
        return set_of(patterns, call, call->later.items, call->later.count);
    case Call_collectives:
        return set_of(patterns, call, call->collectives, call->collective_count);
    case Call_locked_out:
        return call->examined ? asl_number(call->locked_out) : ASL_UNKNOWN;
    case Call_holder:
        return asl_object(call->holder);
    case Message_send:
        return asl_object(message->send);
    case Message_recv:
        return asl_object(message->recv);
    case Collective_shape:
        return asl_number(collective->shape);
    case Collective_call:
        return asl_object(collective->call);
    case Collective_is_root:
        return asl_number(collective->is_root);
    case Collective_root:
        return asl_object(collective->root);
    case Collective_last:
        return asl_object(collective->last);
    case Lock_name:
        return asl_text(((const struct event_lock *)object)->name);
    default:
        return number ? asl_number(*number) : ASL_UNKNOWN;
    }
}

static void bind_field(struct patterns *patterns, const char *class, const char *name,
                       enum field field)
{
    int owner = asl_find_class(patterns->program, class);
    int attribute = owner < 0 ? -1 : asl_find_attribute(patterns->program, owner, name);
    if (attribute >= 0)
        patterns->fields[attribute] = field;
}

struct patterns *patterns_create(const struct asl_program *program)
{
    struct patterns *patterns = xcalloc(1, sizeof *patterns);
    patterns->program = program;
    patterns->fields = xcalloc(program->attribute_count, sizeof *patterns->fields);
#define ATTRIBUTE(class, name) bind_field(patterns, #class, #name, class##_##name);
#include "agents/wire/attributes.def"
    patterns->call_class = asl_find_class(program, "Call");
    patterns->message_class = asl_find_class(program, "Message");
    patterns->collective_class = asl_find_class(program, "Collective");
    patterns->lock_class = asl_find_class(program, "Lock");
    patterns->host =
        (struct asl_host){.read = read_event, .context = patterns, .scratch = &patterns->scratch};
    return patterns;
}

void patterns_destroy(struct patterns *patterns)
{
    if (!patterns)
        return;
    arena_free(&patterns->scratch);
    free(patterns->fields);
    free(patterns);
}

static bool reads(const struct patterns *patterns, const struct asl_clause *clause,
                  enum field field)
{
    for (size_t i = 0; i < clause->reads.count; i++)
        if (patterns->fields[clause->reads.items[i]] == field)
            return true;
    return false;
}

unsigned patterns_needs(const struct patterns *patterns, int index)
{
    const struct asl_pattern *pattern = &patterns->program->patterns[index];
    bool later = reads(patterns, &pattern->condition, Call_later) ||
                 reads(patterns, &pattern->value, Call_later) ||
                 reads(patterns, &pattern->cause, Call_later);
    return (later ? NEEDS_LATER : 0) |
           (reads(patterns, &pattern->at, Message_send) ? NEEDS_STARTED : 0);
}

struct events {
    const void *const *items;
    size_t count;
};

/* Those that a pattern ranges over. `call` points at the call's address. */
static struct events events_of(const struct patterns *patterns, int index,
                               const struct event_call *const *call)
{
    int subject = patterns->program->patterns[index].subject;
    if (subject == patterns->message_class)
        return (struct events){(const void *const *)(*call)->own.items, (*call)->own.count};
    if (subject == patterns->collective_class)
        return (struct events){(const void *const *)(*call)->collectives,
                               (*call)->collective_count};
    return (struct events){(const void *const *)call, subject == patterns->call_class};
}

static struct match run_on(struct patterns *patterns, int index, struct events all,
                           const void *call, bool with_cause)
{
    const struct asl_program *program = patterns->program;
    const struct asl_pattern *pattern = &program->patterns[index];
    const struct asl_host *host = &patterns->host;
    const void *const *events = all.items;
    arena_reset(&patterns->scratch);
    struct match match = {.known = true};
    const void *largest = NULL;
    double most = 0;
    for (size_t i = 0; i < all.count; i++) {
        struct asl_value at = asl_eval(program, &pattern->at, events[i], host);
        if (!at.known || at.object != call)
            continue;
        struct asl_value holds = pattern->condition.entry < 0
                                     ? asl_number(1)
                                     : asl_eval(program, &pattern->condition, events[i], host);
        if (holds.known && !asl_true(holds))
            continue;
        struct asl_value value = asl_eval(program, &pattern->value, events[i], host);
        if (!holds.known || !value.known)
            return (struct match){.known = false};
        match.value += value.number;
        if (value.number > most) {
            most = value.number;
            largest = events[i];
        }
    }
    if (with_cause && largest) {
        struct asl_value cause = asl_eval(program, &pattern->cause, largest, host);
        match.cause = cause.known ? cause.object : NULL;
    }
    return match;
}

struct match patterns_run(struct patterns *patterns, int index, const struct event_call *call,
                          bool with_cause)
{
    return run_on(patterns, index, events_of(patterns, index, &call), call, with_cause);
}

bool patterns_on_locks(const struct patterns *patterns, int index)
{
    return patterns->program->patterns[index].subject == patterns->lock_class;
}

struct match patterns_run_lock(struct patterns *patterns, int index, const struct event_lock *lock)
{
    return run_on(patterns, index, (struct events){(const void *const *)&lock, 1}, lock, false);
}

struct asl_formula *patterns_formula(struct patterns *patterns)
{
    return asl_formula_create(patterns->program, &patterns->host, locate);
}

const double *patterns_fold(struct patterns *patterns, struct asl_formula *formula, int index,
                            const struct event_call *call)
{
    struct events events = events_of(patterns, index, &call);
    arena_reset(&patterns->scratch);
    return asl_formula_add(formula, &patterns->program->patterns[index], events.items, events.count,
                           call);
}
