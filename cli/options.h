/* The options of all subcommands, from the command line, the environment and configuration files.
 */
#pragma once

#include "agents/wire/study.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/values.h"
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum option_id {
    OPTION_FORMAT,
    OPTION_STATISTICS,
    OPTION_OUTPUT,
    OPTION_SOURCE_MAP,
    OPTION_NO_SOURCE,
    OPTION_JOB,
    OPTION_ALL,
    OPTION_ATTRIBUTES,
    OPTION_MARKDOWN,
    OPTION_PRINT,
    OPTION_WHY,
    OPTION_TUNING,
    OPTION_NIGHTLY,
    OPTION_SPACE,
    OPTION_RUNS,
    OPTION_BUDGET,
    OPTION_OBJECTIVE,
    OPTION_MINIMIZE,
    OPTION_MAXIMIZE,
    OPTION_PREPARE,
    OPTION_VALIDATE,
    OPTION_IN_PLACE,
    OPTION_FRESH,
    OPTION_HARMLESS,
    OPTION_TIMEOUT,
    OPTION_METHOD,
    OPTION_SEED,
    OPTION_RESTART,
    OPTION_DRY_RUN,
    OPTION_NODES,
    OPTION_RANKFILE,
    OPTION_HOSTFILE,
    OPTION_SBATCH,
    OPTION_JUNIT,
    OPTION_ACCEPT,
    OPTION_SPOOL,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_USER,
    OPTION_ACCOUNT,
    OPTION_PARTITION,
    OPTION_PRUNE,
    OPTION_QUIET,
    OPTION_NO_LIVE,
    OPTION_JSON,
    OPTION_PROPERTIES,
    OPTION_ADAPTER,
    OPTION_THRESHOLD,
    OPTION_STRATEGY,
    OPTION_OVERHEAD,
    OPTION_FOCUS,
    OPTION_EVENTS,
    OPTION_START_AFTER,
    OPTION_STOP_AFTER,
    OPTION_LAUNCHES,
    OPTION_SIZES,
    OPTION_LAB,
    OPTION_CACHES,
    OPTION_REMARKS,
    OPTION_OTF2,
    OPTION_PORTS,
    OPTION_DB,
    OPTION_CONFIG,
    OPTION_VERSION,
    OPTION_HELP,
    OPTION_COUNT,
};

__extension__ typedef unsigned __int128 option_set;
_Static_assert(OPTION_COUNT <= 8 * sizeof(option_set), "a set has a bit for each option");

#define OPTION_BIT(id) ((option_set)1 << (id))
#define OPTION(name) OPTION_BIT(OPTION_##name)

#define FILE_LISTS (OPTION(PROPERTIES) | OPTION(ADAPTER))
#define LIST_OPTIONS (FILE_LISTS | OPTION(FOCUS) | OPTION(EVENTS) | OPTION(SOURCE_MAP))

#define SITE_CONFIG "/etc/sounder/config.yaml"

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_HTML,
    FORMAT_CSV,
    FORMAT_XHTML,
    FORMAT_DOT,
    FORMAT_METIS,
    FORMAT_PNG,
    FORMAT_GCC,
    FORMAT_SARIF
};

typedef VEC(const char *) name_list;

struct options {
    const char *db;            /* with %j replaced */
    const char *json, *output; /* as given; NULL for none */
    const char *config, *job, *otf2, *print, *why;
    name_list properties, adapters, focus, events, remarks, source_maps;
    struct caches caches;
    struct port_range ports;
    const struct strategy *strategy;
    enum format format;
    double threshold; /* NaN for the library's */
    double overhead, lab, start_after, stop_after;
    int64_t launches;
    bool all, attributes, markdown, statistics, version, help;

    const char *space, *objective, *minimize, *maximize, *prepare, *validate;
    const struct method *method;
    name_list harmless;
    int64_t runs, seed;
    double budget, timeout;
    bool tuning, in_place, fresh, restart, dry_run;
    const char *nodes, *rankfile, *hostfile;

    const char *sbatch, *junit, *spool, *user, *account, *partition, *sizes;
    name_list accept;
    double since, until, prune; /* since the epoch; NaN for none */
    bool quiet, no_live, no_source, nightly;

    char **words; /* those that are no options; ends with NULL */
    size_t word_count;
    option_set typed; /* those on the command line */
    struct arena arena;
};

struct command;

/* Reads the arguments after argv[0], which is the subcommand's name, and may reorder them.
 * `options` must be freed either way. */
int options_parse(struct options *options, const struct command *command, int argc, char **argv,
                  struct error *error);

/* Fills in what was not typed from the variables, the user's file and the site's. A message starts
 * with the variable or the file. */
int options_complete(struct options *options, const struct command *command,
                     const char *site_config, struct error *error);
void options_free(struct options *options);

/* The subcommand's --help. */
void options_help(FILE *out, const struct command *command);
