/* Databases keep calls in this encoding, so it must stay readable. */
#include "agents/match/sample.h"

#include "base/alloc.h"
#include "base/hash.h"

enum { MOST_KEPT = 32, LEAST_KEPT = 2, KEPT_BY_ALL_RANKS = 2048, MOST_TRANSFERS = 256 };
enum { NOBODY, ITSELF, ANOTHER }; /* what a reference to a call is */

struct sample_stratum {
    uint64_t seen;
    struct bytes kept[MOST_KEPT];
};

void call_sample_free(struct call_sample *sample)
{
    for (size_t i = 0; i < STRATA; i++) {
        for (size_t k = 0; sample->strata[i] && k < MOST_KEPT; k++)
            bytes_free(&sample->strata[i]->kept[k]);
        free(sample->strata[i]);
    }
}

/* Writing */

static void put_call(struct bytes *out, const struct event_call *call)
{
    bytes_put_text(out, call->name);
    bytes_put_uint(out, call->kind);
    bytes_put_uint(out, (uint64_t)call->rank);
    bytes_put_real(out, call->enter);
    bytes_put_real(out, call->leave);
}

static void put_reference(struct bytes *out, const struct event_call *call,
                          const struct event_call *own)
{
    bytes_put_uint(out, !call ? NOBODY : call == own ? ITSELF : ANOTHER);
    if (call && call != own)
        put_call(out, call);
}

/* A message that `incoming` or `outgoing` has too is written once. */
static size_t earlier_position(const struct event_call *call, const struct message *message)
{
    for (size_t i = 0; i < call->incoming.count + call->outgoing.count; i++)
        if (message == (i < call->incoming.count ? call->incoming.items[i]
                                                 : call->outgoing.items[i - call->incoming.count]))
            return i + 1;
    return 0;
}

static void put_messages(struct bytes *out, const struct event_call *call,
                         const struct message_list *list)
{
    bytes_put_uint(out, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const struct message *message = list->items[i];
        size_t position = list == &call->own ? earlier_position(call, message) : 0;
        bytes_put_uint(out, position);
        if (position)
            continue;
        put_reference(out, message->send, call);
        put_reference(out, message->recv, call);
        bytes_put_real(out, message->posted);
        bytes_put_uint(out, (uint64_t)message->bytes);
        bytes_put_int(out, (int64_t)message->tag);
    }
}

static void put_examined(struct bytes *out, const struct event_call *call)
{
    put_call(out, call);
    bytes_put_uint(out, call->transfers);
    bytes_put_real(out, call->locked_out);
    put_reference(out, call->holder, call);
    const struct message_list *lists[] = {&call->incoming, &call->outgoing, &call->later,
                                          &call->own};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        put_messages(out, call, lists[i]);
    bytes_put_uint(out, call->collective_count);
    for (size_t i = 0; i < call->collective_count; i++) {
        const struct collective *collective = call->collectives[i];
        bytes_put_uint(out, collective->shape);
        bytes_put_uint(out, collective->is_root);
        bytes_put_uint(out, (uint64_t)collective->bytes);
        put_reference(out, collective->root, call);
        put_reference(out, collective->last, call);
    }
}

/* The n-th call replaces a kept one with the probability that makes all alike. */
void call_sample_offer(struct call_sample *sample, unsigned stratum, const struct event_call *call,
                       size_t ranks)
{
    if (call->transfers > MOST_TRANSFERS)
        return;
    if (!sample->strata[stratum])
        sample->strata[stratum] = xcalloc(1, sizeof(struct sample_stratum));
    struct sample_stratum *own = sample->strata[stratum];
    uint64_t slot = own->seen++;
    if (slot >= LEAST_KEPT && (slot >= MOST_KEPT || slot * ranks >= KEPT_BY_ALL_RANKS))
        slot = (uint64_t)((unsigned __int128)hash_add(stratum, slot) * own->seen >> 64);
    if (slot >= LEAST_KEPT && (slot >= MOST_KEPT || slot * ranks >= KEPT_BY_ALL_RANKS))
        return;
    own->kept[slot].size = 0;
    put_examined(&own->kept[slot], call);
}

void call_sample_report(const struct call_sample *sample, const struct extent census[STRATA],
                        struct wire_sample record, struct link *link)
{
    for (unsigned i = 0; i < STRATA; i++) {
        if (!sample->strata[i])
            continue;
        struct bytes events = {0};
        for (size_t k = 0; k < MOST_KEPT && sample->strata[i]->kept[k].size; k++)
            bytes_put(&events, sample->strata[i]->kept[k].data, sample->strata[i]->kept[k].size);
        record.stratum = i;
        record.seconds = census[i].seconds;
        record.calls = census[i].calls;
        record.events = wire_blob(&events);
        wire_put_sample(link, &record);
        bytes_free(&events);
    }
}

/* Reading */

struct decoder {
    struct reader in;
    struct arena arena;
    struct event_call *own;
};

static uint64_t get_below(struct decoder *d, uint64_t limit)
{
    uint64_t value = reader_uint(&d->in);
    d->in.failed |= value >= limit;
    return d->in.failed ? 0 : value;
}

static struct event_call *get_call(struct decoder *d)
{
    struct event_call *call = arena_alloc(&d->arena, sizeof *call);
    call->name = reader_text(&d->in);
    call->kind = (enum call_kind)get_below(d, KIND_COUNT);
    call->rank = (double)reader_uint(&d->in);
    call->enter = reader_real(&d->in);
    call->leave = reader_real(&d->in);
    return call;
}

static const struct event_call *get_reference(struct decoder *d)
{
    uint64_t kind = get_below(d, ANOTHER + 1);
    return kind == ANOTHER ? get_call(d) : kind == ITSELF ? d->own : NULL;
}

static const struct message *get_message(struct decoder *d, bool may_repeat)
{
    const struct message_list *incoming = &d->own->incoming, *outgoing = &d->own->outgoing;
    size_t position = get_below(d, may_repeat ? incoming->count + outgoing->count + 1 : 1);
    if (position--)
        return position < incoming->count ? incoming->items[position]
                                          : outgoing->items[position - incoming->count];
    struct message *message = arena_alloc(&d->arena, sizeof *message);
    message->send = get_reference(d);
    message->recv = get_reference(d);
    message->posted = reader_real(&d->in);
    message->bytes = (double)reader_uint(&d->in);
    message->tag = (double)reader_int(&d->in);
    return message;
}

static const struct collective *get_collective(struct decoder *d)
{
    struct collective *collective = arena_alloc(&d->arena, sizeof *collective);
    collective->call = d->own;
    collective->shape = (enum shape)get_below(d, SHAPE_Neighbours + 1);
    collective->is_root = get_below(d, 2);
    collective->bytes = (double)reader_uint(&d->in);
    collective->root = get_reference(d);
    collective->last = get_reference(d);
    return collective;
}

static const struct event_call *get_examined(struct decoder *d)
{
    struct event_call *call = d->own = get_call(d);
    call->examined = true;
    call->transfers = reader_uint(&d->in);
    call->locked_out = reader_real(&d->in);
    call->holder = get_reference(d);
    struct message_list *lists[] = {&call->incoming, &call->outgoing, &call->later, &call->own};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        lists[i]->count = get_below(d, MOST_TRANSFERS + 1);
        lists[i]->items = arena_alloc(&d->arena, lists[i]->count * sizeof(void *));
        for (size_t k = 0; k < lists[i]->count; k++)
            lists[i]->items[k] = get_message(d, lists[i] == &call->own);
    }
    call->collective_count = get_below(d, MOST_TRANSFERS + 1);
    call->collectives = arena_alloc(&d->arena, call->collective_count * sizeof(void *));
    for (size_t i = 0; i < call->collective_count; i++)
        call->collectives[i] = get_collective(d);
    return d->in.failed ? NULL : call;
}

struct estimate call_sample_replay(struct patterns *patterns, int pattern, bool is_time,
                                   const struct wire_sample *record)
{
    struct decoder decoder = {.in = record->events};
    struct tally tally = {0};
    for (const struct event_call *call; decoder.in.size && (call = get_examined(&decoder));) {
        struct match match = patterns_run(patterns, pattern, call, false);
        if (match.known)
            tally_add(&tally, 0, match.value, call->leave - call->enter);
    }
    arena_free(&decoder.arena);
    return tally_estimate(&tally, (struct extent[STRATA]){{record->seconds, record->calls}},
                          is_time);
}
