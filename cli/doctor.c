#include "cli/cli.h"

#include "agents/import/import.h"
#include "agents/node/events_cpus.h"
#include "agents/node/events_papi.h"
#include "agents/node/sampler.h"
#include "agents/wire/instructions.h"
#include "base/pipe.h"
#include "base/process.h"
#include "engine/launch.h"
#include "report/html/pages.h"
#include "report/page.h"
#include "strategies/tuning/mapping.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum verdict { FINE, LIMITED, BROKEN };

enum { COLUMN = 20, LINE_SIZE = 200 };

/* Reads the first line that is not empty, without its end. */
static void read_line(FILE *file, char line[LINE_SIZE])
{
    *line = '\0';
    while (file && !*line && fgets(line, LINE_SIZE, file))
        line[strcspn(line, "\n")] = '\0';
}

static void ask_version(const char *program, char line[LINE_SIZE])
{
    struct pipe pipe;
    bool started = pipe_open(&pipe, (const char *const[]){program, "--version", NULL}) == 0;
    read_line(started ? pipe.out : NULL, line);
    if (started)
        pipe_close(&pipe, NULL);
}

static enum verdict check_probe(const struct options *options, struct error *say)
{
    (void)options;
    char *folder = launch_folder(say);
    if (!folder)
        return BROKEN;
    error_set(say, "the probe and the agent are in %s", folder);
    free(folder);
    return FINE;
}

static enum verdict check_mpi(const struct options *options, struct error *say)
{
    (void)options;
    char version[LINE_SIZE], *path = process_find_program("mpirun");
    if (!path) {
        error_set(say, "there is no mpirun on PATH. Install an MPI or load its module; programs "
                       "without MPI need neither.");
        return LIMITED;
    }
    ask_version(path, version);
    const char *family = strstr(version, "Open MPI") || strstr(version, "OpenRTE")     ? "openmpi"
                         : strstr(version, "HYDRA") || strstr(version, "Intel(R) MPI") ? "mpich"
                                                                                       : NULL;
    char *folder = launch_folder(NULL),
         *wrappers = xprintf("%s/libsounder-%s.so", folder ? folder : "", family ? family : "");
    bool wrapped = access(wrappers, R_OK) == 0;
    if (wrapped)
        error_set(say, "%s is %s", path, strstr(version, "HYDRA") ? "MPICH's" : version);
    else if (family)
        error_set(say,
                  "Sounder was built without wrappers for the MPI of %s. Build it again with MPICC "
                  "set to that MPI's mpicc.",
                  path);
    else
        error_set(say,
                  "%s does not say that it is Open MPI or MPICH (%s). Only the calls of those, and "
                  "of libraries with MPICH's ABI, are measured.",
                  path, *version ? version : "it gives no version");
    free(wrappers);
    free(folder);
    free(path);
    return wrapped ? FINE : LIMITED;
}

static enum verdict check_counters(const struct options *options, struct error *say)
{
    (void)options;
    if (events_check_hardware(say) < 0) {
        error_set(say, "%s. Until then, the Counters properties are not measured.", say->text);
        return LIMITED;
    }
    bool known = events_check_meanings(say) == 0;
    if (known)
        error_set(say, "the events of %s are known", cpu_here()->name);
    if (papi_obstacle())
        error_set(say,
                  "%s. %s, so the kernel's generic events stand in where they mean the same. For "
                  "the CPU's other events, install a newer PAPI and libpfm.",
                  say->text, papi_obstacle());
    else
        error_set(say, "%s. `papi_native_avail` lists further events.", say->text);
    return known && !papi_obstacle() ? FINE : LIMITED;
}

static void list_events(struct page *page)
{
    event_names names = events_list();
    char *usable = NULL;
    struct formula_of_events formula;
    VEC_EACH (name, names)
        if (events_resolve(*name, &formula, NULL) == 0)
            xappend(&usable, "%s%s", usable ? ", " : "", *name);
    page_row(page, "Events", COLUMN, "%s", usable ? usable : "none can be counted");
    free(usable);
    VEC_FREE(names);
}

static enum verdict check_sampling(const struct options *options, struct error *say)
{
    (void)options;
    if (sampler_check(say) == 0) {
        error_set(say, "perf events give timer samples of every thread");
        return FINE;
    }
    error_set(say, "%s. Until then, a thread CPU timer samples the main thread at up to 250 Hz.",
              say->text);
    return LIMITED;
}

static enum verdict check_clock(const struct options *options, struct error *say)
{
    (void)options;
    char source[LINE_SIZE];
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    read_line(file, source);
    if (file)
        fclose(file);
    bool slow = !strcmp(source, "hpet") || !strcmp(source, "acpi_pm") || !strcmp(source, "jiffies");
    error_set(say, "the kernel's clock source is %s%s", *source ? source : "not shown",
              slow ? ", which is slow or coarse, so timing a call costs more. The kernel's log "
                     "says why it passed over the CPU's own counter."
                   : "");
    return slow ? LIMITED : FINE;
}

static enum verdict check_traces(const struct options *options, struct error *say)
{
    (void)options;
    char *perf = process_find_program("perf");
    const char *missing = import_missing();
    if (missing)
        error_set(say, "Sounder was built without the library for %s. Install it, and build again",
                  missing);
    else
        error_set(say, "OTF2 is read and written, and OTF is read");
    error_set(say, "%s; %s", say->text,
              perf ? "perf.data is read" : "perf.data needs perf on PATH");
    enum verdict verdict = missing || !perf ? LIMITED : FINE;
    free(perf);
    return verdict;
}

static enum verdict check_mapping(const struct options *options, struct error *say)
{
    (void)options;
    error_set(say, mapping_is_available() ? "METIS places ranks on nodes"
                                          : "Sounder was built without METIS, which `sounder map` "
                                            "needs. Install it, and build again");
    return mapping_is_available() ? FINE : LIMITED;
}

static enum verdict check_pages(const struct options *options, struct error *say)
{
    (void)options;
    error_set(say, html_has_charts() ? "reports in HTML have their charts"
                                     : "Sounder was built without d3, so its pages have no charts. "
                                       "Build again with D3=/path/to/d3.min.js");
    return html_has_charts() ? FINE : LIMITED;
}

static enum verdict check_loops(const struct options *options, struct error *say)
{
    (void)options;
    if (instructions_obstacle()) {
        error_set(say,
                  "%s. Without that there are no loop experiments, and no calls of functions are "
                  "counted.",
                  instructions_obstacle());
        return LIMITED;
    }
    error_set(say, report_can_draw() ? "experiments can be made where sampling works, and drawn"
                                     : "Sounder was built without libpng, which draws access "
                                       "patterns. Install it, and build again");
    return report_can_draw() ? FINE : LIMITED;
}

static enum verdict check_database(const struct options *options, struct error *say)
{
    if (db_check(options->db, say) < 0) {
        error_set(say, "%s. Name another with --db or SOUNDER_DB.", say->text);
        return BROKEN;
    }
    error_set(say, "%s can be written", options->db);
    return FINE;
}

static int run(const struct options *options)
{
    static const char *const verdicts[] = {"ok", "limited", "broken"};
    static const struct {
        const char *name;
        enum verdict (*check)(const struct options *options, struct error *say);
    } checks[] = {{"Probe", check_probe},       {"MPI", check_mpi},
                  {"Sampling", check_sampling}, {"Counters", check_counters},
                  {"Loops", check_loops},       {"Clock", check_clock},
                  {"Traces", check_traces},     {"Mapping", check_mapping},
                  {"Pages", check_pages},       {"Database", check_database}};
    struct page page = {.out = stdout};
    int status = 0;
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        struct error said = {""};
        enum verdict verdict = checks[i].check(options, &said);
        char *label = xprintf("%-10s %s", checks[i].name, verdicts[verdict]);
        page_row(&page, label, COLUMN, "%s", said.text);
        free(label);
        status = verdict == BROKEN ? EXIT_NEGATIVE : status;
    }
    list_events(&page);
    return status;
}

const struct command command_doctor = {
    .name = "doctor",
    .usage = "",
    .summary = "say what can be measured here, and how to get the rest",
    .details =
        "Checks the installation, MPI, sampling, counters, the clock, traces and the database on "
        "this machine, "
        "and gives the remedy for what is limited or broken. It leaves no file behind. The "
        "exit status is 1 if a search could not start.",
    .run = run,
};
