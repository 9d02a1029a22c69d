#include "agents/node/events.h"

#include "agents/node/events_cpus.h"
#include "agents/node/events_papi.h"
#include "agents/node/sampler_ring.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define CACHE(name, result)                                                                        \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##name | PERF_COUNT_HW_CACHE_OP_READ << 8 |            \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

/* The names are perf's. An alias that is a preset of PAPI's stands for the event where PAPI lacks
 * that, and the two mean the same. */
static const struct generic {
    const char *name, *alias;
    uint32_t type;
    uint64_t config;
} GENERICS[] = {
    {"cycles", "PAPI_TOT_CYC", HARDWARE(CPU_CYCLES)},
    {"cpu-cycles", NULL, HARDWARE(CPU_CYCLES)},
    {"ref-cycles", "PAPI_REF_CYC", HARDWARE(REF_CPU_CYCLES)},
    {"instructions", "PAPI_TOT_INS", HARDWARE(INSTRUCTIONS)},
    {"cache-references", "PAPI_L3_TCA", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", "PAPI_L3_TCM", HARDWARE(CACHE_MISSES)},
    {"branches", "PAPI_BR_INS", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", "PAPI_BR_MSP", HARDWARE(BRANCH_MISSES)},
    {"stalled-cycles-frontend", NULL, HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", NULL, HARDWARE(STALLED_CYCLES_BACKEND)},
    {"L1-dcache-loads", NULL, CACHE(L1D, ACCESS)},
    {"L1-dcache-load-misses", "PAPI_L1_DCM", CACHE(L1D, MISS)},
    {"L1-icache-load-misses", "PAPI_L1_ICM", CACHE(L1I, MISS)},
    {"LLC-load-misses", "PAPI_L3_LDM", CACHE(LL, MISS)},
    {"dTLB-load-misses", "PAPI_TLB_DM", CACHE(DTLB, MISS)},
    {"iTLB-load-misses", "PAPI_TLB_IM", CACHE(ITLB, MISS)},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ)},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK)},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK)},
};

static const struct {
    const char *name, *words;
} MEANT[MEANINGS] = {
    [LAST_LEVEL_MISSES] = {"last-level-misses", "misses of the last cache level"},
    [CODE_MISSES] = {"code-misses", "misses of the instruction cache"},
    [PAGE_WALKS] = {"page-walks", "misses of the last data TLB"},
    [FLOPS] = {"flops", "floating-point operations"},
};

static bool same_name(const char *given, const char *own)
{
    for (; own && *given && *own; given++, own++)
        if (tolower((unsigned char)*given) != tolower((unsigned char)*own) &&
            !(*own == '-' && strchr("_ ", *given)))
            return false;
    return own && !*given && !*own;
}

static const struct generic *find_generic(const char *name)
{
    name += strncasecmp(name, "perf::", strlen("perf::")) == 0 ? strlen("perf::") : 0;
    for (const struct generic *generic = GENERICS; generic < GENERICS + COUNT_OF(GENERICS);
         generic++)
        if (same_name(name, generic->name) || same_name(name, generic->alias))
            return generic;
    return NULL;
}

/* Returns MEANINGS if the name is none of them. */
static enum meaning find_meaning(const char *name)
{
    enum meaning meaning = 0;
    while (meaning < MEANINGS && !same_name(name, MEANT[meaning].name))
        meaning++;
    return meaning;
}

static bool is_preset(const char *name)
{
    return strncasecmp(name, "PAPI_", strlen("PAPI_")) == 0;
}

static int open_own(struct perf_event_attr event, int leader)
{
    event.size = sizeof event;
    event.disabled = leader < 0;
    event.exclude_hv = true;
    event.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

/* Returns 0 or the errno. */
static int try_event(struct perf_event_attr event)
{
    int descriptor = open_own(event, -1);
    return descriptor < 0 ? errno : close(descriptor);
}

/* Hardware events count the program's own instructions, as PAPI's do. The scheduler's happen in the
 * kernel. */
static struct perf_event_attr event_of(const struct generic *generic)
{
    return (struct perf_event_attr){.type = generic->type,
                                    .config = generic->config,
                                    .exclude_kernel = generic->type != PERF_TYPE_SOFTWARE};
}

int events_check_hardware(struct error *error)
{
    int number = try_event(event_of(find_generic("instructions")));
    if (number == ENOENT || number == ENODEV || number == EOPNOTSUPP)
        return error_set(error, "there are no hardware counters; in a virtual machine, have the "
                                "host pass its PMU through");
    return number ? ring_explain(number, error) : 0;
}

static int resolve_generic(const struct generic *generic, struct formula_of_events *formula,
                           struct error *error)
{
    struct perf_event_attr event = event_of(generic);
    bool scheduler =
        event.type == PERF_TYPE_SOFTWARE && (event.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                             event.config == PERF_COUNT_SW_CPU_MIGRATIONS);
    int number = try_event(event);
    if (number && !event.exclude_kernel) {
        event.exclude_kernel = true;
        if (!(number = try_event(event)) && scheduler)
            return error_set(
                error, "%s happen in the kernel; ask for `sysctl kernel.perf_event_paranoid=1`",
                generic->name);
    }
    *formula = (struct formula_of_events){.terms[0] = {event, 1}, .count = 1};
    if (number && event.type != PERF_TYPE_SOFTWARE)
        return error_set(error,
                         "this CPU has no event for %s; `sounder doctor` lists those that it has",
                         generic->name);
    return number ? ring_explain(number, error) : 0;
}

static int resolve_meaning(enum meaning meaning, struct formula_of_events *formula,
                           struct error *error)
{
    const struct cpu *cpu = cpu_here();
    const struct code *codes = cpu->family ? cpu->family->events[meaning].codes : NULL;
    if (!codes || !codes[0].factor)
        return error_set(error, "no event is known to count %s on %s", MEANT[meaning].words,
                         cpu->name);
    *formula = (struct formula_of_events){0};
    for (size_t i = 0; i < MOST_CODES && codes[i].factor; i++) {
        struct perf_event_attr event = {
            .type = PERF_TYPE_RAW, .config = codes[i].config, .exclude_kernel = true};
        int number = try_event(event);
        if (number)
            return error_set(error, "the kernel does not count %s on %s (%s)", MEANT[meaning].words,
                             cpu->name, strerror(number));
        formula->terms[formula->count++] = (struct term){event, codes[i].factor};
    }
    return 0;
}

static bool means_its_preset(const struct generic *generic)
{
    bool of_caches = generic->type == PERF_TYPE_HW_CACHE ||
                     generic->config == PERF_COUNT_HW_CACHE_REFERENCES ||
                     generic->config == PERF_COUNT_HW_CACHE_MISSES;
    return !of_caches || (cpu_here()->family && cpu_here()->family->like_presets);
}

int events_resolve(const char *name, struct formula_of_events *formula, struct error *error)
{
    const struct generic *generic = find_generic(name);
    enum meaning meaning = find_meaning(name);
    if ((generic ? generic->type != PERF_TYPE_SOFTWARE : is_preset(name) || meaning < MEANINGS) &&
        events_check_hardware(error) < 0)
        return -1;
    if (meaning < MEANINGS)
        return resolve_meaning(meaning, formula, error);
    if ((!generic || is_preset(name)) && papi_resolve(name, formula, error) == 0)
        return 0;
    if (generic && is_preset(name) && !means_its_preset(generic))
        return error_set(error,
                         "PAPI has no %s here, and the kernel's %s is not known to mean the same "
                         "on %s; `sounder doctor` lists the events that work",
                         name, generic->name, cpu_here()->name);
    return generic ? resolve_generic(generic, formula, error) : -1;
}

int events_check_meanings(struct error *error)
{
    char *missing = NULL;
    struct formula_of_events formula;
    for (enum meaning meaning = 0; meaning < MEANINGS; meaning++)
        if (resolve_meaning(meaning, &formula, NULL) < 0)
            xappend(&missing, "%s%s", missing ? ", " : "", MEANT[meaning].words);
    if (!missing)
        return 0;
    error_set(error, "on %s, no event is known to count %s; no finding rests on them",
              cpu_here()->name, missing);
    free(missing);
    return -1;
}

/* The kernel refuses a group that can never fit, and does not run one for which others, such as its
 * watchdog, have left no room. */
bool events_fit(const struct perf_event_attr *events, size_t count)
{
    VEC(int) opened = {0};
    bool fit = true;
    for (size_t i = 0; fit && i < count; i++) {
        if (events[i].type == PERF_TYPE_SOFTWARE)
            continue;
        VEC_PUSH(opened, open_own(events[i], opened.count ? opened.items[0] : -1));
        fit = opened.items[opened.count - 1] >= 0 &&
              (!papi_counters() || opened.count <= (size_t)papi_counters());
    }
    uint64_t reading[2] = {0};
    if (fit && opened.count)
        fit = ioctl(opened.items[0], PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP) == 0 &&
              read(opened.items[0], reading, sizeof reading) == sizeof reading && reading[1] > 0;
    VEC_EACH (descriptor, opened)
        if (*descriptor >= 0)
            close(*descriptor);
    VEC_FREE(opened);
    return fit;
}

/* Native events are in capitals, and only their own CPU can tell of them. */
bool events_may_exist(const char *name)
{
    if (find_generic(name) || find_meaning(name) < MEANINGS || papi_knows(name))
        return true;
    event_names presets = events_list();
    bool known = false, capitals = isupper((unsigned char)*name) || strstr(name, "::");
    VEC_EACH (preset, presets)
        known |= strcasecmp(*preset, name) == 0;
    bool listed = presets.count > COUNT_OF(GENERICS) + MEANINGS;
    VEC_FREE(presets);
    return known || (capitals && !(is_preset(name) && listed));
}

event_names events_list(void)
{
    static event_names presets;
    event_names names = {0};
    if (!presets.count)
        papi_list_presets(&presets);
    for (size_t i = 0; i < COUNT_OF(GENERICS); i++)
        VEC_PUSH(names, GENERICS[i].name);
    for (size_t i = 0; i < MEANINGS; i++)
        VEC_PUSH(names, MEANT[i].name);
    VEC_EACH (preset, presets)
        VEC_PUSH(names, *preset);
    return names;
}
