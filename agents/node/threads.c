#include "agents/node/instruments.h"
#include "agents/node/ledger.h"

static void report(struct agent *agent, struct process *process)
{
    (void)agent;
    static const char *const totals[] = {"region_time", "team_time", "thread_wait_time",
                                         "lock_wait_time", "runtime_time"};
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        ledger_add(process, 0, totals[i], 0);
}

const struct instrument instrument_threads = {.report = report};
