/* Measures a process's size, and the time of the page faults that do not add to it. */
#include "agents/node/files.h"
#include "agents/node/instruments.h"
#include "agents/node/ledger.h"
#include "agents/node/memory_series.h"
#include "agents/node/tap.h"
#include "base/clock.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* In seconds; the kernel counts its time in ticks of up to 10 ms. Rounds grow with the process's
 * age. */
static const double ROUND = 0.06, LONGEST_ROUND = 0.5, ROUND_SHARE = 0.05;
/* The most that a fault is taken to cost, with the release of its page. The rest of the time in the
 * kernel has other reasons. */
static const double SMALL_FAULT = 4e-6, HUGE_FAULT = 400e-6;
static const double TAP_FROM = 0.004; /* the share of a round that faults may have cost */
enum { TAP_HERTZ = 200, QUIET_ROUNDS = 12 };

struct reading {
    double time, faults, huge_faults, system_time, io_time;
};

struct fault_site {
    uint64_t path;
    double weight;
};

struct state {
    struct reading last;
    struct memory_series series;
    double peak, peak_counted; /* bytes, now and at the last round */
    struct tap *tap;
    int quiet;
    VEC(struct fault_site) sites; /* since the following were last shared out */
    double repeated, seconds, grown;
};

static struct state *state_of(const struct process *process)
{
    return process->states[INSTRUMENT_memory];
}

/* The number after a key, which starts with its line's break. */
static double number_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? strtod(found + strlen(key), NULL) : 0;
}

static bool read_size(const struct process *process, struct memory_size *size, double *peak)
{
    char *text = file_text("/proc/%d/status", process->pid);
    *size = (struct memory_size){1024 * number_after(text, "\nRssAnon:"),
                                 1024 * number_after(text, "\nVmData:")};
    *peak = fmax(*peak, 1024 * number_after(text, "\nVmHWM:"));
    free(text);
    return size->mapped > 0;
}

/* The kernel counts huge pages only for the whole node. */
static double huge_faults(double now)
{
    static double count, when;
    if (now > when + ROUND / 2) {
        char *text = file_text("/proc/vmstat");
        count = number_after(text, "\nthp_fault_alloc ");
        free(text);
        when = now;
    }
    return count;
}

static bool read_faults(const struct process *process, struct reading *reading)
{
    enum { MINOR_FAULTS = 10, MAJOR_FAULTS = 12, SYSTEM_TIME = 15 }; /* as proc(5) numbers them */
    char *text = file_text("/proc/%d/stat", process->pid);
    const char *field = strrchr(text, ')');
    double values[SYSTEM_TIME + 1] = {0};
    for (int number = 3; number <= SYSTEM_TIME && field && (field = strchr(field + 1, ' '));
         number++)
        values[number] = strtod(field, NULL);
    reading->faults = values[MINOR_FAULTS] + values[MAJOR_FAULTS];
    reading->system_time = values[SYSTEM_TIME] / (double)sysconf(_SC_CLK_TCK);
    reading->huge_faults = huge_faults(reading->time);

    bool whole = field;
    free(text);
    return whole;
}

static void note_fault(void *context, struct sighted where, double count)
{
    VEC_PUSH(((struct state *)context)->sites, (struct fault_site){where.path, count});
}

static void share_out(struct process *process)
{
    struct state *state = state_of(process);
    double all = 0;
    VEC_EACH (site, state->sites)
        all += site->weight;
    if (!(all > 0))
        return;
    VEC_EACH (site, state->sites) {
        if (!site->path)
            continue;
        ledger_add(process, site->path, "repeated_faults", state->repeated * site->weight / all);
        ledger_add(process, site->path, "fault_time", state->seconds * site->weight / all);
        ledger_add(process, site->path, "memory_touched", state->grown * site->weight / all);
    }
    state->sites.count = 0;
    state->repeated = state->seconds = state->grown = 0;
}

static void count_round(struct agent *agent, struct process *process, struct reading now)
{
    struct state *state = state_of(process);
    if (now.system_time > state->last.system_time && now.faults > state->last.faults)
        instrument_io.report(agent, process); /* its time in the kernel is not that of faults */
    now.io_time = ledger_entry(process, 0, "io_time")->value;
    double faults = now.faults - state->last.faults, grown = state->peak - state->peak_counted;
    double most =
        faults * SMALL_FAULT + fmin(faults, now.huge_faults - state->last.huge_faults) * HUGE_FAULT;
    double in_kernel =
        now.system_time - state->last.system_time - (now.io_time - state->last.io_time);
    double again = faults > 0 ? fmax(1 - grown / (faults * (double)sysconf(_SC_PAGESIZE)), 0) : 0;
    double seconds = again * fmax(fmin(in_kernel, most), 0);
    state->quiet = most > TAP_FROM * (now.time - state->last.time) ? 0 : state->quiet + 1;
    state->peak_counted = state->peak;
    state->last = now;
    if (process_is_paused(process))
        return;
    ledger_add(process, 0, "page_faults", faults);
    ledger_add(process, 0, "repeated_faults", again * faults);
    ledger_add(process, 0, "fault_time", seconds);
    ledger_add(process, 0, "memory_touched", grown);
    if (state->quiet)
        return;
    state->repeated += again * faults;
    state->seconds += seconds;
    state->grown += grown;
    share_out(process);
}

/* Faults are sampled only while there are many. */
static void follow_faults(struct agent *agent, struct process *process)
{
    struct state *state = state_of(process);
    if (!state->tap && !state->quiet && !agent->manner.light && !sampler_problem(process->sampler))
        state->tap = tap_create((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                                         .config = PERF_COUNT_SW_PAGE_FAULTS},
                                TAP_HERTZ);
    if (state->tap)
        tap_drain(state->tap, agent, process,
                  &(struct tap_listener){.sample = note_fault, .context = state});
    if (state->quiet > QUIET_ROUNDS || process->ended) {
        tap_destroy(state->tap);
        state->tap = NULL;
    }
}

static void look(struct agent *agent, struct process *process)
{
    struct state *state = state_of(process);
    struct reading now = {.time = clock_now()};
    struct memory_size size;
    double age = now.time - state->series.points[0].time;
    bool due = now.time >= state->last.time + fmin(fmax(ROUND_SHARE * age, ROUND), LONGEST_ROUND) ||
               process->ended;
    follow_faults(agent, process);
    if (!due && age < SERIES_POINTS * ROUND / 4) { /* a short life needs its points sooner */
        if (read_size(process, &size, &state->peak) && !process_is_paused(process))
            series_add(&state->series, now.time, size);
    } else if (due && read_faults(process, &now) && read_size(process, &size, &state->peak)) {
        if (!process_is_paused(process))
            series_add(&state->series, now.time, size);
        count_round(agent, process, now);
        follow_faults(agent, process);
    }
}

static void begin(struct agent *agent, struct process *process)
{
    static const char *const totals[] = {"page_faults", "repeated_faults", "fault_time",
                                         "memory_touched"};
    (void)agent;
    struct state *state = process->states[INSTRUMENT_memory] = xcalloc(1, sizeof *state);
    struct memory_size size;
    state->quiet = 1;
    state->last.time = clock_now();
    read_faults(process, &state->last);
    read_size(process, &size, &state->peak);
    series_add(&state->series, state->last.time, size);
    state->peak_counted = state->peak;
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        ledger_set(process, 0, totals[i], 0);
}

static void sample(struct agent *agent, struct process *process, const struct sighting *sighting)
{
    (void)agent;
    if (sighting->sample->faulting && !state_of(process)->tap && state_of(process)->quiet <= 1)
        note_fault(state_of(process), (struct sighted){.path = sighting->path},
                   sighting->sample->weight);
}

static void report(struct agent *agent, struct process *process)
{
    (void)agent;
    struct memory_trend trend = series_trend(&state_of(process)->series);
    ledger_set(process, 0, "peak_memory", state_of(process)->peak);
    ledger_set(process, 0, "memory_growth", trend.growth);
    ledger_set(process, 0, "growth_time", trend.seconds);
    ledger_set(process, 0, "growth_steadiness", trend.steadiness);
}

static void release(struct process *process)
{
    VEC_FREE(state_of(process)->sites);
    free(state_of(process));
}

const struct instrument instrument_memory = {.begin = begin,
                                             .look = look,
                                             .sample = sample,
                                             .end = look,
                                             .report = report,
                                             .release = release};
