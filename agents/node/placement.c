#include "agents/node/instruments.h"

static void begin(struct agent *agent, struct process *process)
{
    (void)agent;
    sampler_follow_team(process->sampler, &process->shared->team, &process->shared->teams);
}

const struct instrument instrument_placement = {.begin = begin};
