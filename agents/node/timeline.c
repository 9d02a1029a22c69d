/* Hands every call, sample and spell of a thread to the engine, which writes a trace. */
#include "agents/wire/timeline.h"

#include "agents/node/instruments.h"
#include "agents/node/meters.h"
#include "agents/node/places.h"
#include "agents/node/spells.h"
#include "agents/wire/pauses.h"
#include "agents/wire/system.h"
#include "base/clock.h"

#include <math.h>

enum {
    BACKLOG = 48 << 20
}; /* bytes that wait for the engine, past which the rings must keep the rest */

static const double HASTE =
    0.5; /* seconds of looking more often, after a ring has filled quickly */

struct state {
    uint64_t position, lost;
    struct spell_cursor cursor;
    VEC(struct piece_mark) marks;
};

static struct state *state_of(const struct process *process)
{
    return process->states[INSTRUMENT_timeline];
}

static bool request(struct agent *agent, struct reader body)
{
    agent->states[INSTRUMENT_timeline] = agent;
    return !body.size;
}

static void begin(struct agent *agent, struct process *process)
{
    if (!agent->states[INSTRUMENT_timeline])
        return;
    process->states[INSTRUMENT_timeline] = xcalloc(1, sizeof(struct state));
    process->shared->timeline = true;
}

static void sample(struct agent *agent, struct process *process, const struct sighting *sighting)
{
    (void)agent;
    if (state_of(process))
        VEC_PUSH(state_of(process)->marks,
                 (struct piece_mark){sighting->ticks, sighting->ticks, sighting->path,
                                     sighting->sample->tid, MARK_SAMPLE});
}

static void send_piece(struct agent *agent, struct piece_head head, const void *items, size_t size)
{
    if (!head.count)
        return;
    head.ticks = agent->timebase.latest.ticks;
    head.time = agent->timebase.latest.time + agent->timebase.offset;
    head.tick = agent->timebase.tick;
    struct bytes body = {0};
    bytes_put(&body, &head, sizeof head);
    bytes_put(&body, items, head.count * size);
    wire_put_request(&agent->link, &(struct wire_request){"timeline", wire_blob(&body)});
    bytes_free(&body);
}

/* The records are not copied through ring_read, since they are not examined. */
static void send_calls(struct agent *agent, struct process *process, struct state *state)
{
    const struct ring *ring = &process->ring;
    const struct shared *shared = process->shared;
    VEC(struct piece_call) calls = {0};
    for (uint64_t head = ring_head(ring); state->position < head; state->position++) {
        struct record record = *ring_peek(ring, state->position);
        atomic_thread_fence(memory_order_acquire);
        if (state->position < ring_tail(ring))
            state->lost++;
        else if (record.site < shared->site_count && record.site < SITES &&
                 !pause_covers(shared, record.enter))
            VEC_PUSH(calls,
                     (struct piece_call){record, place_site(agent, process, record.site)->key,
                                         shared->activities[record.activity % ACTIVITIES].tid});
    }
    send_piece(agent,
               (struct piece_head){process->id, PIECE_CALLS, calls.count, .lost = state->lost,
                                   .master = process->pid},
               calls.items, sizeof *calls.items);
    VEC_FREE(calls);
}

static void send_marks(struct agent *agent, struct process *process, struct state *state)
{
    for (struct thread_spell spell; spells_next(process, &state->cursor, &spell);) {
        const char *object =
            shared_text(process->shared, process->shared->meters[spell.meter].object);
        enum mark_kind kind = spell.construct == CONSTRUCT_REGION ? MARK_REGION
                              : spell.construct == CONSTRUCT_LOCK ? MARK_LOCK
                                                                  : MARK_BARRIER;
        if (!binary_is_mpi(object))
            VEC_PUSH(state->marks, (struct piece_mark){spell.stint.from, spell.stint.to,
                                                       meters_place(agent, process, spell.meter),
                                                       spell.stint.tid, kind});
    }
    send_piece(agent,
               (struct piece_head){process->id, PIECE_MARKS, state->marks.count,
                                   .lost = state->cursor.lost, .master = process->pid},
               state->marks.items, sizeof *state->marks.items);
    state->marks.count = 0;
}

static void look(struct agent *agent, struct process *process)
{
    struct state *state = state_of(process);
    if (!state || (agent->link.out.size > BACKLOG && !process->ended))
        return;
    if (ring_head(&process->ring) - state->position > RING_RECORDS / 64)
        agent->attentive = fmax(agent->attentive, clock_now() + HASTE);
    send_calls(agent, process, state);
    send_marks(agent, process, state);
}

static void release(struct process *process)
{
    if (state_of(process))
        VEC_FREE(state_of(process)->marks);
    free(state_of(process));
}

const struct instrument instrument_timeline = {.begin = begin,
                                               .look = look,
                                               .sample = sample,
                                               .end = look,
                                               .release = release,
                                               .request = request};
