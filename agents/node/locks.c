/* Runs the patterns on locks on every long wait of a thread. */
#include "agents/node/instruments.h"
#include "agents/node/ledger.h"
#include "agents/node/meters.h"
#include "agents/node/places.h"
#include "agents/node/spells.h"

#include <math.h>
#include <string.h>

struct state {
    struct spell_cursor cursor;
    VEC(int) patterns;
};

static struct state *state_of(const struct process *process)
{
    return process->states[INSTRUMENT_locks];
}

static void begin(struct agent *agent, struct process *process)
{
    process->states[INSTRUMENT_locks] = xcalloc(1, sizeof(struct state));
    for (int i = 0; agent->program && i < (int)agent->program->pattern_count; i++)
        if (patterns_on_locks(agent->patterns, i))
            VEC_PUSH(state_of(process)->patterns, i);
}

static void examine(struct agent *agent, struct process *process, const struct thread_spell *spell)
{
    const struct meter *meter = &process->shared->meters[spell->meter];
    uint64_t site = meters_place(agent, process, spell->meter);
    if (!site || process->pooled || !ledger_has(process, site, "construct"))
        return;
    struct event_lock lock = {shared_text(process->shared, meter->call), process->rank,
                              timebase_time(&agent->timebase, spell->stint.from),
                              timebase_time(&agent->timebase, spell->stint.to)};
    VEC_EACH (pattern, state_of(process)->patterns) {
        struct match match = patterns_run_lock(agent->patterns, *pattern, &lock);
        struct wire_value *sum =
            ledger_entry(process, site, agent->program->patterns[*pattern].name);
        sum->value += match.value;
        sum->blind += match.known ? 0 : lock.leave - lock.enter;
    }
}

static void look(struct agent *agent, struct process *process)
{
    struct state *state = state_of(process);
    if (!state->patterns.count)
        return;
    bool known = false;
    for (struct thread_spell spell; spells_next(process, &state->cursor, &spell);) {
        if (spell.construct != CONSTRUCT_LOCK)
            continue;
        if (!known)
            instrument_threads.report(agent, process); /* it knows which sites are the program's */
        known = true;
        examine(agent, process, &spell);
    }
}

static void report(struct agent *agent, struct process *process)
{
    struct state *state = state_of(process);
    VEC_EACH (pattern, state->patterns) {
        const char *name = agent->program->patterns[*pattern].name;
        for (uint32_t i = 0; i < process->shared->meter_count && i < METERS; i++) {
            uint64_t site = meters_place(agent, process, i);
            if (site && ledger_has(process, site, "construct"))
                ledger_add(process, site, name, 0);
        }
        if (state->cursor.lost)
            tell_lack(agent, name, "threads waited for locks faster than the agent could follow");
    }
}

static void release(struct process *process)
{
    VEC_FREE(state_of(process)->patterns);
    free(state_of(process));
}

const struct instrument instrument_locks = {
    .begin = begin, .look = look, .end = look, .report = report, .release = release};
