#include "agents/node/report.h"

#include "agents/node/blame.h"
#include "agents/node/census.h"
#include "agents/node/files.h"
#include "agents/node/pool.h"
#include "agents/node/subjects.h"
#include "base/clock.h"

#include <math.h>
#include <stdio.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

/* What a sample costs the program, and a wrapper in readings of the clock; docs/performance.md. */
static const double SAMPLE_COST = 14e-6, CALL_COST = 3, POLL_COST = 0.7;
/* Seconds for which an ending rank is kept for other nodes' questions, and for its own. */
static const double LEAST_FAREWELL = 0.06, MOST_FAREWELL = 0.2;

/* Reading all of /proc/cpuinfo takes long on a large node. */
static char *processor_name(void)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256], *name = NULL;
    while (file && !name && fgets(line, sizeof line, file) && *line != '\n') {
        const char *value = strstr(line, ": ");
        if (value && strncmp(line, "model name", strlen("model name")) == 0)
            name = xprintf("%.*s", (int)strcspn(value + 2, "\n"), value + 2);
    }
    if (file)
        fclose(file);
    return name;
}

static double threads_per_core(void)
{
    char *mask = file_text("/sys/devices/system/cpu/cpu0/topology/thread_siblings");
    int threads = 0;
    for (const char *digit = mask; *digit; digit++)
        threads += __builtin_popcountl(strtoul((char[]){*digit, '\0'}, NULL, 16));
    free(mask);
    return fmax(threads, 1);
}

static void report_machine(struct agent *agent)
{
    static struct utsname system;
    static struct wire_machine machine;
    if (!machine.kernel) {
        struct sysinfo memory = {0};
        sysinfo(&memory);
        uname(&system);
        machine = (struct wire_machine){system.release, processor_name(),
                                        (double)memory.totalram * memory.mem_unit,
                                        .threads_per_core = threads_per_core()};
    }
    machine.clock_error = agent->spooling ? NAN : timebase_error(&agent->timebase, clock_now());
    machine.unlisted = agent->unlisted;
    wire_put_machine(&agent->link, &machine);
}

void report_all(struct agent *agent, uint64_t serial)
{
    uint64_t examined = agent->examined;
    VEC_EACH (process, agent->processes) {
        census_report(agent, *process);
        examined += (*process)->ring.examined;
    }
    pools_report(agent);
    blame_report(agent);
    report_machine(agent);
    agent->serial = serial;
    wire_put_done(
        &agent->link,
        &(struct wire_done){.serial = serial,
                            .examined = examined,
                            .unmatched = agent->unmatched,
                            .cost = clock_seconds(CLOCK_PROCESS_CPUTIME_ID) +
                                    agent->sample_count * SAMPLE_COST + agent->instrument_cost,
                            .census_cost = agent->timebase.read * (agent->call_count * CALL_COST +
                                                                   agent->poll_count * POLL_COST)});
}

static bool is_leaving(const struct process *process)
{
    return process->ended && process->shared->awaited && !process->farewell;
}

bool report_farewells(struct agent *agent)
{
    double now = clock_now(), longest = -1;
    bool matching = false;
    VEC_EACH (process, agent->processes) {
        if (!is_leaving(*process))
            continue;
        (*process)->seen_ending = (*process)->seen_ending ? (*process)->seen_ending : now;
        longest = fmax(longest, now - (*process)->seen_ending);
        matching |= (*process)->world && !agent->manner.light;
    }
    if (longest < 0)
        return false;
    if (matching && longest < (subjects_pending(agent, NULL) ? MOST_FAREWELL : LEAST_FAREWELL))
        return true;
    report_all(agent, agent->serial);
    now = clock_now();
    wire_put_ping(&agent->link, &(struct wire_ping){now});
    VEC_EACH (process, agent->processes)
        (*process)->farewell = is_leaving(*process) ? now : (*process)->farewell;
    return false;
}

void report_confirmed(struct agent *agent, double sent)
{
    VEC_EACH (process, agent->processes)
        if ((*process)->farewell && (*process)->farewell <= sent)
            (*process)->shared->awaited = false;
}
