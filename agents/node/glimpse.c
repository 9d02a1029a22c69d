/* Sends the calls, samples and spells of threads that fall into the windows of the timeline. */
#include "agents/wire/glimpse.h"

#include "agents/node/instruments.h"
#include "agents/node/meters.h"
#include "agents/node/places.h"
#include "agents/node/spells.h"
#include "agents/wire/system.h"
#include "base/clock.h"
#include "base/hash.h"

/* Seconds before a window from which a ring that fills quickly is looked at more often. */
static const double FORESIGHT = 0.07;

struct state {
    struct glimpse_budget calls, samples, spells;
    uint64_t position, head; /* in the ring of calls; the second at the last look */
    double latest;           /* the end of the last call that was taken */
    struct spell_cursor cursor;
    VEC(struct wire_stint) stints;
};

/* The agent's state is the start of the command, on the engine's clock. */
static bool request(struct agent *agent, struct reader body)
{
    static double origin;
    origin = reader_real(&body);
    agent->states[INSTRUMENT_glimpse] = &origin;
    return !body.failed;
}

static double shift_of(const struct agent *agent)
{
    return agent->timebase.offset - *(const double *)agent->states[INSTRUMENT_glimpse];
}

static double time_of(const struct agent *agent, uint64_t ticks)
{
    return timebase_time(&agent->timebase, ticks) + shift_of(agent);
}

static uint64_t next_window(const struct agent *agent, struct glimpse_budget budget)
{
    return timebase_ticks(&agent->timebase, glimpse_start(budget.window + 1) - shift_of(agent));
}

static size_t ranks_of(const struct process *process)
{
    return process->world ? (size_t)process->shared->size : (size_t)process->shared->siblings;
}

/* NULL for a process that is left out. Of a pool, the ranks that are reported singly are shown. */
static struct state *state_of(const struct agent *agent, const struct process *process)
{
    bool shown = !process->pooled && (process->rank < GLIMPSE_RANKS || !process->world ||
                                      ranks_of(process) > agent->manner.most_single);
    return shown ? process->states[INSTRUMENT_glimpse] : NULL;
}

static void cut(struct state *state, double time)
{
    VEC_PUSH(state->stints, (struct wire_stint){.kind = STINT_CUT, .start = time, .end = time});
}

static void add(struct state *state, const struct process *process, struct glimpse_budget *budget,
                struct wire_stint stint)
{
    stint.thread = (int)stint.thread == process->pid ? 0 : stint.thread;
    VEC_PUSH(state->stints, stint);
    if (++budget->used == glimpse_quota(ranks_of(process)))
        cut(state, stint.end);
}

static void bind_collective(struct wire_stint *stint, const struct record *record, int rank)
{
    uint64_t key = hash_add(record->comm, record->number);
    bool root = record->peer == rank,
         all = record->shape == SHAPE_Barrier || record->shape == SHAPE_AllToAll;
    if (record->flags & RECORD_STARTS &&
        (all || record->shape == SHAPE_ToRoot || (record->shape == SHAPE_FromRoot && root)))
        stint->offers = key;
    if (record->flags & RECORD_ENDS &&
        (all || record->shape == SHAPE_FromRoot || (record->shape == SHAPE_ToRoot && root)))
        stint->awaits = key;
}

/* A message has one key for its start, and the next for the posting of its receipt. */
static void bind_message(struct wire_stint *stint, const struct record *record, int rank)
{
    bool sends = record->kind == RECORD_SEND;
    uint64_t key = hash_add(hash_add(record->comm, record->number), (uint32_t)record->tag);
    key = hash_add(hash_add(key, (uint64_t)(sends ? rank : record->peer)),
                   (uint64_t)(sends ? record->peer : rank));
    if (record->flags & (sends ? RECORD_STARTS : RECORD_ENDS))
        stint->offers = key + !sends;
    if (record->flags & (RECORD_ENDS | RECORD_PEEKS))
        stint->awaits = key + sends;
    if (!sends && record->flags & RECORD_ENDS)
        stint->sender = record->peer;
}

static void add_call(struct agent *agent, struct process *process, struct state *state,
                     const struct record *record)
{
    struct wire_stint stint = {
        .thread = (uint64_t)process->shared->activities[record->activity % ACTIVITIES].tid,
        .kind = record->flags & RECORD_FIRST ? STINT_CALL : STINT_TRANSFER,
        .place = place_site(agent, process, record->site)->key,
        .start = time_of(agent, record->enter),
        .end = time_of(agent, record->leave),
        .moment = NAN,
        .sender = NO_RANK,
        .bytes = record->bytes};
    if (record->flags & RECORD_NUMBERED && record->kind != RECORD_ACCESS) {
        stint.moment = time_of(agent, record->posted);
        (record->kind == RECORD_COLLECTIVE ? bind_collective : bind_message)(&stint, record,
                                                                             process->rank);
    }
    state->latest = stint.end;
    add(state, process, &state->calls, stint);
}

/* The records are not copied through ring_read, since they are not examined. */
static void take_calls(struct agent *agent, struct process *process, struct state *state)
{
    const struct ring *ring = &process->ring;
    size_t ranks = ranks_of(process);
    for (uint64_t head = ring_head(ring); state->position < head; state->position++) {
        if (glimpse_left(&state->calls, 0, ranks) <= 0) {
            uint64_t next = ring_locate(ring, next_window(agent, state->calls));
            state->position = next > state->position ? next : state->position;
            if (state->position >= head)
                return;
        }
        struct record record = *ring_peek(ring, state->position);
        atomic_thread_fence(memory_order_acquire);
        int left = glimpse_left(&state->calls, time_of(agent, record.leave), ranks);
        if (ring_tail(ring) && state->position <= ring_tail(ring)) {
            cut(state, state->latest);
            cut(state, glimpse_start(state->calls.window));
            state->calls.used = glimpse_quota(ranks);
        } else if (left > 0 && record.site < process->shared->site_count && record.site < SITES) {
            add_call(agent, process, state, &record);
        }
    }
}

static void take_spells(struct agent *agent, struct process *process, struct state *state)
{
    struct shared *shared = process->shared;
    size_t ranks = ranks_of(process);
    for (struct thread_spell spell; spells_next(process, &state->cursor, &spell);) {
        double end = time_of(agent, spell.stint.to);
        if (glimpse_left(&state->spells, end, ranks) > 0 &&
            !binary_is_mpi(shared_text(shared, shared->meters[spell.meter].object)))
            add(state, process, &state->spells,
                (struct wire_stint){.thread = (uint64_t)spell.stint.tid,
                                    .kind = spell.construct == CONSTRUCT_REGION ? STINT_REGION
                                                                                : STINT_WAIT,
                                    .place = meters_place(agent, process, spell.meter),
                                    .start = time_of(agent, spell.stint.from),
                                    .end = end});
    }
    /* There is room for the next window too, which may begin before the next look. */
    shared->threads.spells_from =
        glimpse_left(&state->spells, 0, ranks) > 0 ? 0 : next_window(agent, state->spells);
    shared->threads.spell_limit = state->cursor.position + 2 * (uint64_t)glimpse_quota(ranks);
}

static void look(struct agent *agent, struct process *process)
{
    struct state *state = state_of(agent, process);
    if (!state) {
        process->shared->threads.spell_limit = 0;
        return;
    }
    take_calls(agent, process, state);
    take_spells(agent, process, state);
    double now = clock_now(),
           ahead = glimpse_start(state->calls.window + 1) - (now + shift_of(agent));
    if (ring_head(&process->ring) - state->head > RING_RECORDS / 4 && ahead < FORESIGHT)
        agent->attentive = fmax(agent->attentive, now + ahead);
    state->head = ring_head(&process->ring);
}

static void begin(struct agent *agent, struct process *process)
{
    if (!agent->states[INSTRUMENT_glimpse])
        return;
    process->states[INSTRUMENT_glimpse] = xcalloc(1, sizeof(struct state));
    look(agent, process);
}

static void sample(struct agent *agent, struct process *process, const struct sighting *sighting)
{
    struct state *state = state_of(agent, process);
    double time = state ? time_of(agent, sighting->ticks) : 0, half = sighting->sample->weight / 2;
    if (state && glimpse_left(&state->samples, time + half, ranks_of(process)) > 0)
        add(state, process, &state->samples,
            (struct wire_stint){.thread = (uint64_t)sighting->sample->tid,
                                .kind = STINT_SAMPLE,
                                .place = sighting->path,
                                .start = time - half,
                                .end = time + half});
}

static void report(struct agent *agent, struct process *process)
{
    struct state *state = state_of(agent, process);
    if (!state)
        return;
    if (!process->ended)
        look(agent, process);
    VEC_EACH (stint, state->stints) {
        stint->process = process->id;
        wire_put_stint(&agent->link, stint);
    }
    VEC_FREE(state->stints);
}

static void release(struct process *process)
{
    struct state *state = process->states[INSTRUMENT_glimpse];
    if (state)
        VEC_FREE(state->stints);
    free(state);
}

const struct instrument instrument_glimpse = {.begin = begin,
                                              .look = look,
                                              .sample = sample,
                                              .end = look,
                                              .report = report,
                                              .release = release,
                                              .request = request};
