/* For a light agent: each process's totals of a few hardware events, without samples. It gives the
 * counters up as soon as the program may want them. */
#include "agents/node/events.h"
#include "agents/node/files.h"
#include "agents/node/instruments.h"
#include "agents/node/ledger.h"
#include "agents/node/places.h"
#include "base/clock.h"

#include <dirent.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Seconds: a process is counted from this age, and checked when its age has grown by that share. */
static const double FIRST_LOOK = 0.2, LOOK_SHARE = 0.25, LONGEST_PAUSE = 10;

static const struct {
    const char *attribute, *event;
} wanted[] = {{"total_cycles", "PAPI_TOT_CYC"},
              {"total_instructions", "PAPI_TOT_INS"},
              {"total_cache_misses", "last-level-misses"},
              {"total_operations", "flops"}};

struct node_state {
    struct formula_of_events formulas[COUNT_OF(wanted)];
};

struct counter {
    const char *attribute;
    int descriptor;
    double factor, counted;
};

struct state {
    VEC(struct counter) counters;
    double next_look, cpu_seconds;
    bool opened, yielded;
};

static const struct node_state *node_of(struct agent *agent)
{
    struct node_state *node = agent->states[INSTRUMENT_rates];
    if (node)
        return node;
    node = agent->states[INSTRUMENT_rates] = xcalloc(1, sizeof *node);
    struct error error;
    if (events_check_hardware(&error) < 0) {
        tell_lack(agent, "rates", error.text);
        return node;
    }
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if (events_resolve(wanted[i].event, &node->formulas[i], &error) == 0)
            continue;
        node->formulas[i].count = 0;
        tell_lack(agent, wanted[i].attribute, error.text);
    }
    return node;
}

static bool has_perf_event(int pid)
{
    char *path = xprintf("/proc/%d/fd", pid), target[32];
    DIR *folder = opendir(path);
    bool found = false;
    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));) {
        ssize_t length = readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1);
        target[length > 0 ? length : 0] = '\0';
        found = strcmp(target, "anon_inode:[perf_event]") == 0;
    }
    if (folder)
        closedir(folder);
    free(path);
    return found;
}

/* A tool such as perf or likwid-perfctr counts from outside, so its children are left alone too. */
static bool counts_itself(const struct agent *agent, const struct process *process)
{
    char *mappings = file_text("/proc/%d/maps", process->pid);
    bool counts = strstr(mappings, "/libpapi.") || strstr(mappings, "/liblikwid") ||
                  has_perf_event(process->pid);
    free(mappings);
    VEC_EACH (other, agent->processes)
        counts |= !(*other)->ended && ((struct state *)(*other)->states[INSTRUMENT_rates])->yielded;
    return counts;
}

/* Threads that exist already need counters of their own; later ones inherit them. */
static void open_counters(const struct node_state *node, int pid, struct state *state)
{
    char *path = xprintf("/proc/%d/task", pid);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        long thread = strtol(entry->d_name, NULL, 10);
        for (size_t i = 0; thread > 0 && i < COUNT_OF(wanted); i++) {
            for (size_t k = 0; k < node->formulas[i].count; k++) {
                struct term term = node->formulas[i].terms[k];
                term.event.size = sizeof term.event;
                term.event.inherit = term.event.inherit_thread = term.event.exclude_hv = true;
                term.event.read_format =
                    PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
                int descriptor = (int)syscall(SYS_perf_event_open, &term.event, thread, -1, -1,
                                              PERF_FLAG_FD_CLOEXEC);
                if (descriptor >= 0)
                    VEC_PUSH(state->counters,
                             (struct counter){wanted[i].attribute, descriptor, term.factor, 0});
            }
        }
    }
    if (folder)
        closedir(folder);
    free(path);
    state->opened = true;
}

static void close_counters(struct state *state)
{
    VEC_EACH (counter, state->counters)
        close(counter->descriptor);
    VEC_FREE(state->counters);
}

/* The kernel gives events turns where there are too few counters. */
static void report(struct agent *agent, struct process *process)
{
    (void)agent;
    struct state *state = process->states[INSTRUMENT_rates];
    if (state->counters.count)
        ledger_set(process, 0, "counted_time", process->usage.cpu_seconds - state->cpu_seconds);
    VEC_EACH (counter, state->counters) {
        struct {
            uint64_t count, enabled, running;
        } reading;
        if (read(counter->descriptor, &reading, sizeof reading) != sizeof reading ||
            !reading.running)
            continue;
        double count = (double)reading.count * (double)reading.enabled / (double)reading.running;
        ledger_add(process, 0, counter->attribute, counter->factor * (count - counter->counted));
        counter->counted = count;
    }
}

static void begin(struct agent *agent, struct process *process)
{
    (void)agent;
    struct state *state = process->states[INSTRUMENT_rates] = xcalloc(1, sizeof *state);
    state->next_look = process->greeted + FIRST_LOOK;
}

static void look(struct agent *agent, struct process *process)
{
    struct state *state = process->states[INSTRUMENT_rates];
    double now = clock_now();
    if (!agent->manner.light || state->yielded || now < state->next_look)
        return;
    const struct node_state *node = node_of(agent);
    state->next_look =
        node->formulas[0].count
            ? now + fmin(fmax(LOOK_SHARE * (now - process->greeted), FIRST_LOOK), LONGEST_PAUSE)
            : INFINITY;
    if (node->formulas[0].count && counts_itself(agent, process)) {
        report(agent, process);
        close_counters(state);
        state->yielded = true;
        tell_lack(agent, "rates", "the program uses the counters itself");
    } else if (!state->opened && process->sampled) {
        state->cpu_seconds = process->usage.cpu_seconds;
        open_counters(node, process->pid, state);
    }
}

static void end(struct agent *agent, struct process *process)
{
    report(agent, process);
    close_counters(process->states[INSTRUMENT_rates]);
}

static void release(struct process *process)
{
    free(process->states[INSTRUMENT_rates]);
}

const struct instrument instrument_rates = {
    .begin = begin, .look = look, .end = end, .report = report, .release = release};
