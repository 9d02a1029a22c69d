#include "cli/option_table.h"

#include "asl/suggest.h"
#include "base/clock.h"
#include "base/values.h"
#include "cli/geometry.h"
#include "strategies/strategies.h"
#include "strategies/tuning/trial.h"

#include <string.h>

static int parse_switch(const char *text, void *field, struct error *error)
{
    (void)text, (void)error;
    *(bool *)field = true;
    return 0;
}

static int parse_name(const char *text, void *field, struct error *error)
{
    *(const char **)field = text;
    return *text ? 0 : error_set(error, "the name is empty");
}

static int parse_names(const char *text, void *field, struct error *error)
{
    name_list *names = field;
    VEC_PUSH(*names, NULL);
    return parse_name(text, &names->items[names->count - 1], error);
}

static int parse_source_map(const char *text, void *field, struct error *error)
{
    const char *sign = strchr(text, '=');
    return sign && sign > text && sign[1]
               ? parse_names(text, field, error)
               : error_set(error, "expected OLD=NEW, such as /build/solver=., not '%s'", text);
}

static int parse_percentage(const char *text, void *field, struct error *error)
{
    return value_percentage(text, field, error);
}

static int parse_duration(const char *text, void *field, struct error *error)
{
    return value_duration(text, field, error);
}

static int parse_ports(const char *text, void *field, struct error *error)
{
    return value_ports(text, field, error);
}

static int parse_text(const char *text, void *field, struct error *error)
{
    (void)error;
    *(const char **)field = text;
    return 0;
}

static int parse_moment(const char *text, void *field, struct error *error)
{
    return value_moment(text, clock_seconds(CLOCK_REALTIME), field, error);
}

/* What is removed does not come back, so a moment that may be a slip is refused. */
static int parse_past_moment(const char *text, void *field, struct error *error)
{
    const char *unit = strpbrk(text, "mM");
    if (parse_moment(text, field, error) < 0)
        return -1;
    if (unit && !unit[1 + strspn(unit + 1, " \t")])
        return error_set(error, "'%s' may be minutes or months; write min, or days such as 90d",
                         text);
    if (*(double *)field > clock_seconds(CLOCK_REALTIME))
        return error_set(error, "'%s' is in the future; give a past date, or an age such as 90d",
                         text);
    return 0;
}

static int parse_count(const char *text, void *field, struct error *error)
{
    return value_count(text, field, error);
}

static int parse_caches(const char *text, void *field, struct error *error)
{
    return geometry_parse(text, field, error);
}

static int parse_format(const char *text, void *field, struct error *error)
{
    static const char *const names[] = {
        [FORMAT_TEXT] = "text",   [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv",
        [FORMAT_XHTML] = "xhtml", [FORMAT_DOT] = "dot",   [FORMAT_METIS] = "metis",
        [FORMAT_PNG] = "png",     [FORMAT_HTML] = "html", [FORMAT_GCC] = "gcc",
        [FORMAT_SARIF] = "sarif"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(text, names[i]) == 0) {
            *(enum format *)field = (enum format)i;
            return 0;
        }
    }
    return asl_suggest_unknown(error, "format", text, names, COUNT_OF(names));
}

static int parse_strategy(const char *text, void *field, struct error *error)
{
    const struct strategy *strategy = strategy_find(text);
    if (strategy) {
        *(const struct strategy **)field = strategy;
        return 0;
    }
    VEC(const char *) names = {0};
    for (size_t i = 0; strategies[i]; i++)
        VEC_PUSH(names, strategies[i]->name);
    asl_suggest_unknown(error, "strategy", text, names.items, names.count);
    VEC_FREE(names);
    return -1;
}

static int parse_method(const char *text, void *field, struct error *error)
{
    name_list names = {0};
    *(const struct method **)field = NULL;
    for (size_t i = 0; methods[i]; i++) {
        if (strcasecmp(text, methods[i]->name) == 0)
            *(const struct method **)field = methods[i];
        VEC_PUSH(names, methods[i]->name);
    }
    int result = *(const struct method **)field
                     ? 0
                     : asl_suggest_unknown(error, "method", text, names.items, names.count);
    VEC_FREE(names);
    return result;
}

static int parse_objective(const char *text, void *field, struct error *error)
{
    static const char *const names[] = {OBJECTIVE_TIME, OBJECTIVE_CORE_SECONDS};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(text, names[i]) == 0) {
            *(const char **)field = names[i];
            return 0;
        }
    }
    return error_set(error,
                     "expected time or core-seconds, not '%s'; for a figure in the output, use "
                     "--minimize or --maximize",
                     text);
}

static int parse_seed(const char *text, void *field, struct error *error)
{
    *(int64_t *)field = 0;
    return strcmp(text, "0") == 0 ? 0 : value_count(text, field, error);
}

static int parse_limit(const char *text, void *field, struct error *error)
{
    if (value_duration(text, field, error) < 0)
        return -1;
    return *(double *)field > 0 ? 0 : error_set(error, "nothing can run in no time");
}

#define FIELD(name, parser) .offset = offsetof(struct options, name), .parse = (parser)

const struct option_spec option_table[OPTION_COUNT] = {
    [OPTION_FORMAT] = {"format", 0, "FORMAT",
                       "text, json or html; for a run also csv, gcc or sarif, png for its hottest "
                       "loop's accesses, "
                       "and for its statistics csv, xhtml, dot or metis",
                       "text", FIELD(format, parse_format)},
    [OPTION_OUTPUT] = {"output", 'o', "FILE", "write to this file, not to standard output",
                       FIELD(output, parse_name)},
    [OPTION_SOURCE_MAP] = {"source-map", 0, "OLD=NEW",
                           "the sources that were built in OLD are now in NEW; may be repeated",
                           FIELD(source_maps, parse_source_map)},
    [OPTION_NO_SOURCE] = {"no-source", 0, NULL, "leave source text and assembly out of a page",
                          FIELD(no_source, parse_switch)},
    [OPTION_NIGHTLY] = {"nightly", 0, NULL,
                        "show the history of the nightly campaigns instead, as html",
                        FIELD(nightly, parse_switch)},
    [OPTION_NO_LIVE] = {"no-live", 0, NULL, "show no live view on a terminal",
                        FIELD(no_live, parse_switch)},
    [OPTION_JOB] = {"job", 0, "ID", "look only at this batch job", FIELD(job, parse_name)},
    [OPTION_ALL] = {"all", 'a', NULL, "leave nothing out of the text, and shorten no name",
                    FIELD(all, parse_switch)},
    [OPTION_ATTRIBUTES] = {"attributes", 0, NULL,
                           "list what properties can read instead, with the units",
                           FIELD(attributes, parse_switch)},
    [OPTION_STATISTICS] = {"statistics", 0, NULL,
                           "show time and calls by function, message sizes and volumes instead",
                           FIELD(statistics, parse_switch)},
    [OPTION_MARKDOWN] = {"markdown", 0, NULL, "write the whole catalogue as a page of the manual",
                         FIELD(markdown, parse_switch)},
    [OPTION_PRINT] = {"print", 0, "EXPRESSION",
                      "show a value for each object, as in 'MpiSite s: s.time / s.calls'",
                      FIELD(print, parse_name)},
    [OPTION_WHY] = {"why", 0, "PROPERTY", "say for each place why the property holds or does not",
                    FIELD(why, parse_name)},
    [OPTION_ADAPTER] = {"adapter", 0, "FILE.yaml",
                        "add the attributes that another tool yields; may be repeated",
                        FIELD(adapters, parse_names)},
    [OPTION_OTF2] = {"otf2", 0, "FOLDER", "also write a trace of the ranks and threads",
                     FIELD(otf2, parse_name)},
    [OPTION_PORTS] = {"ports", 0, "FROM-TO", "listen for other nodes on one of these TCP ports",
                      FIELD(ports, parse_ports)},
    [OPTION_JSON] = {"json", 0, "FILE", "also write JSON; - is standard output, %j the job id",
                     FIELD(json, parse_name)},
    [OPTION_PROPERTIES] = {"properties", 0, "FILE.asl", "add to the library; may be repeated",
                           FIELD(properties, parse_names)},
    [OPTION_THRESHOLD] = {"threshold", 0, "PERCENT",
                          "the share of core time from which a problem is reported, such as 5%",
                          FIELD(threshold, parse_percentage)},
    [OPTION_STRATEGY] = {"strategy", 0, "NAME", "what to look for, as listed below",
                         FIELD(strategy, parse_strategy)},
    [OPTION_OVERHEAD] = {"overhead", 0, "PERCENT",
                         "the share of core time that experiments may cost; 0 for the census alone",
                         "2%", FIELD(overhead, parse_percentage)},
    [OPTION_FOCUS] =
        {"focus", 0, "PLACE",
         "count the entries of a FUNCTION, or of the loop at FILE:LINE; may be repeated",
         FIELD(focus, parse_names)},
    [OPTION_EVENTS] = {"events", 0, "A,B",
                       "give totals and hot lines for these events; `doctor` lists them",
                       FIELD(events, parse_names)},
    [OPTION_START_AFTER] = {"start-after", 0, "DURATION",
                            "leave out the start of the run, such as 10m",
                            FIELD(start_after, parse_duration)},
    [OPTION_STOP_AFTER] = {"stop-after", 0, "DURATION",
                           "end the search, but not the program, so long after the start",
                           FIELD(stop_after, parse_duration)},
    [OPTION_LAUNCHES] =
        {"launches", 0, "N",
         "start the command at most N times; each adapter, and each size, needs a further one", "1",
         FIELD(launches, parse_count)},
    [OPTION_CACHES] = {"caches", 0, "LEVELS",
                       "simulate these sizes and ways, such as 32K:8,1M:16,32M:16, not the node's",
                       FIELD(caches, parse_caches)},
    [OPTION_REMARKS] =
        {"remarks", 0, "FILE",
         "the compiler's optimisation report, for its reasons not to vectorise; may be repeated",
         FIELD(remarks, parse_names)},
    [OPTION_LAB] = {"lab", 0, "DURATION",
                    "time for loop experiments, such as 2s or 00:00:02; 0 for none", "2s",
                    FIELD(lab, parse_duration)},
    [OPTION_TUNING] = {"tuning", 0, NULL, "show a tuning instead; RUN is then its number",
                       FIELD(tuning, parse_switch)},
    [OPTION_SPACE] = {"space", 0, "FILE.yaml",
                      "try these parameters, not those that the findings suggest",
                      FIELD(space, parse_name)},
    [OPTION_RUNS] = {"runs", 0, "N",
                     "start the command at most N times; 40 unless there is a budget",
                     FIELD(runs, parse_count)},
    [OPTION_BUDGET] = {"budget", 0, "DURATION", "take no longer than this in all, such as 10m",
                       FIELD(budget, parse_limit)},
    [OPTION_OBJECTIVE] = {"objective", 0, "NAME", "what to lower: time or core-seconds",
                          OBJECTIVE_TIME, FIELD(objective, parse_objective)},
    [OPTION_MINIMIZE] = {"minimize", 0, "PATTERN",
                         "lower the figure that this regular expression finds in the output",
                         FIELD(minimize, parse_name)},
    [OPTION_MAXIMIZE] = {"maximize", 0, "PATTERN", "raise it, as in 'Gflops: (\\S+)'",
                         FIELD(maximize, parse_name)},
    [OPTION_PREPARE] = {"prepare", 0, "SCRIPT", "run this before each trial, untimed",
                        FIELD(prepare, parse_name)},
    [OPTION_VALIDATE] = {"validate", 0, "SCRIPT",
                         "run this after each trial, with its output as input; a setting that "
                         "fails it is never chosen",
                         FIELD(validate, parse_name)},
    [OPTION_IN_PLACE] = {"in-place", 0, NULL, "let the trials change your files",
                         FIELD(in_place, parse_switch)},
    [OPTION_FRESH] = {"fresh", 0, NULL, "start each trial from the same files, as by default",
                      FIELD(fresh, parse_switch)},
    [OPTION_HARMLESS] = {"harmless", 0, "FILES",
                         "these files do not matter, such as '*.log'; may be repeated",
                         FIELD(harmless, parse_names)},
    [OPTION_TIMEOUT] = {"timeout", 0, "DURATION",
                        "give up a trial after this long, not after ten times the baseline",
                        FIELD(timeout, parse_limit)},
    [OPTION_METHOD] = {"method", 0, "NAME", "how to choose the trials: model, random or exhaustive",
                       "model", FIELD(method, parse_method)},
    [OPTION_SEED] = {"seed", 0, "N", "for the method's random choices", "1",
                     FIELD(seed, parse_seed)},
    [OPTION_RESTART] = {"restart", 0, NULL, "do not resume an interrupted tuning",
                        FIELD(restart, parse_switch)},
    [OPTION_DRY_RUN] = {"dry-run", 0, NULL, "state the expected cost, and run nothing",
                        FIELD(dry_run, parse_switch)},
    [OPTION_NODES] = {"nodes", 0, "LIST",
                      "the nodes and how many ranks each takes, as in a:4,b:4 or n[01-08]:64; by "
                      "default those of the Slurm job",
                      FIELD(nodes, parse_name)},
    [OPTION_RANKFILE] = {"rankfile", 0, "FILE", "write a rankfile for Open MPI",
                         FIELD(rankfile, parse_name)},
    [OPTION_HOSTFILE] = {"hostfile", 0, "FILE", "write a host list for Slurm",
                         FIELD(hostfile, parse_name)},
    [OPTION_SBATCH] = {"sbatch", 0, "OPTIONS",
                       "submit the runs to Slurm with these, such as '-p short -N 2' or ''",
                       FIELD(sbatch, parse_text)},
    [OPTION_JUNIT] = {"junit", 0, "FILE", "also write JUnit XML", FIELD(junit, parse_name)},
    [OPTION_ACCEPT] =
        {"accept", 0, "NAME",
         "run nothing, but make that application's last night its baseline; may be repeated",
         FIELD(accept, parse_names)},
    [OPTION_SPOOL] = {"spool", 0, "FOLDER", "where watched jobs leave their files",
                      FIELD(spool, parse_name)},
    [OPTION_SINCE] = {"since", 0, "WHEN",
                      "only jobs that ended from then, such as 2026-03-01 or 7d",
                      FIELD(since, parse_moment)},
    [OPTION_UNTIL] = {"until", 0, "WHEN", "only jobs that ended before then",
                      FIELD(until, parse_moment)},
    [OPTION_USER] = {"user", 0, "A,B", "only those of these users", FIELD(user, parse_name)},
    [OPTION_ACCOUNT] = {"account", 0, "A,B", "only those of these accounts",
                        FIELD(account, parse_name)},
    [OPTION_PARTITION] = {"partition", 0, "A,B", "only those in these partitions",
                          FIELD(partition, parse_name)},
    [OPTION_PRUNE] =
        {"prune", 0, "WHEN",
         "remove the evidence from before then, such as 90d; findings and rankings stay",
         FIELD(prune, parse_past_moment)},
    [OPTION_QUIET] = {"quiet", 'q', NULL, "write no report to standard error",
                      FIELD(quiet, parse_switch)},
    [OPTION_SIZES] =
        {"sizes", 0, "A,B",
         "for the strategy scaling: launch with so many ranks or threads, or with these for {size}",
         FIELD(sizes, parse_name)},
    [OPTION_DB] = {"db", 0, "FILE", "the database of runs", "sounder.db", FIELD(db, parse_name)},
    [OPTION_CONFIG] = {"config", 0, "FILE.yaml", "read this, not ~/.config/sounder/config.yaml",
                       FIELD(config, parse_name)},
    [OPTION_VERSION] = {"version", 0, NULL, "print the version", FIELD(version, parse_switch)},
    [OPTION_HELP] = {"help", 'h', NULL, "print this help", FIELD(help, parse_switch)},
};
