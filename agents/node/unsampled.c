/* Reports the CPU time of the threads that have no samples, and why they have none. */
#include "agents/node/instruments.h"
#include "agents/node/ledger.h"
#include "agents/node/places.h"
#include "agents/wire/counters.h"
#include "base/clock.h"

#include <math.h>

static const double INTERVAL = 0.2; /* seconds between two readings */

struct state {
    double next_look;
    double seen, in_pauses; /* unsampled seconds: all so far, and those that do not count */
};

static void account(struct agent *agent, struct process *process)
{
    struct state *state = process->states[INSTRUMENT_unsampled];
    struct unsampled unsampled = sampler_unsampled(process->sampler);
    if (process_is_paused(process))
        state->in_pauses += unsampled.seconds - state->seen;
    state->seen = unsampled.seconds;
    state->next_look = clock_now() + INTERVAL;
    ledger_set(process, 0, UNSAMPLED_TIME, fmax(state->seen - state->in_pauses, 0));
    if (!unsampled.refused)
        return;
    ledger_set(process, 0, REFUSED_THREADS, unsampled.refused);
    tell_lack(agent, REFUSED_THREADS, unsampled.reason);
}

static void begin(struct agent *agent, struct process *process)
{
    (void)agent;
    process->states[INSTRUMENT_unsampled] = xcalloc(1, sizeof(struct state));
}

static void look(struct agent *agent, struct process *process)
{
    if (clock_now() >= ((struct state *)process->states[INSTRUMENT_unsampled])->next_look)
        account(agent, process);
}

static void release(struct process *process)
{
    free(process->states[INSTRUMENT_unsampled]);
}

const struct instrument instrument_unsampled = {
    .begin = begin, .look = look, .end = account, .release = release};
