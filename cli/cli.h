/* The subcommands, and what they share. */
#pragma once

#include "asl/program.h"
#include "cli/options.h"
#include "db/read.h"
#include "report/report.h"

enum {
    EXIT_NEGATIVE = 1, /* a verdict, such as errors in a file that was checked */
    EXIT_UNUSABLE = 2, /* input that cannot be used */
    EXIT_OURS = 125,   /* where the other statuses are the program's */
};

struct command {
    const char *name;
    const char *usage;   /* what follows the name and the options */
    const char *summary; /* a phrase for the list of commands */
    const char *details; /* lines for its --help */
    option_set options;  /* those that it takes, beside --db, --config and --help */
    option_set unset;    /* of those, the ones that no variable or configuration file gives */
    bool starts_program; /* its options end at the first other word */
    bool passes_status;  /* it exits as the program does, and fails with 125 */
    size_t fewest, most; /* words other than options */
    int (*run)(const struct options *options); /* returns the exit status */
};

extern const struct command command_search, command_report, command_explain, command_runs,
    command_analyze, command_eval, command_check, command_properties, command_doctor, command_tune,
    command_map, command_watch, command_centre, command_nightly, command_compare;

/* Runs a command that only `tune` starts, and returns its status; -1 if the words are another's. */
int cli_run_tuning_helper(char **words);

/* Writes lines to standard error as they are. A broken pipe there is harmless. */
void cli_write(const char *lines);

/* Writes "sounder: " and the message as one printable line. Returns `status`. */
int cli_fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Likewise, for a message that starts with its own file or variable. */
int cli_fail_in_file(int status, const struct error *error);

/* As cli_fail, for a layer below to call. */
void cli_say(const char *text);

/* Replaces this process with the command, or returns the exit status that env(1) would. */
int cli_become(char *const *command);

/* After our own set-up has failed. A batch job may have queued for days, so in one, or `always`,
 * the command runs unmeasured. Else, and without a command, it returns EXIT_OURS. */
int cli_give_up(char *const *command, bool always);

/* Opens the database of --db, or prints why not. */
struct db *cli_open_db(const struct options *options, enum db_mode mode);

/* The id that a word gives, or 0 after printing that it is no number of a `noun`. */
int64_t cli_id(const char *word, const char *noun);

struct report_options cli_report_options(const struct options *options);

/* Reads the run that the first word or --job names, else the latest; or prints why not. The caller
 * closes *db either way. */
struct db_snapshot *cli_read_run(const struct options *options, struct db **db);

typedef void writer(FILE *out, const void *what);

/* These return the exit status. %j in a name is `job`, or with NULL the job that we are in. The
 * second writes --json, and with `text` then --output or standard output. */
int cli_write_file(const struct options *options, const char *pattern, const char *job,
                   writer *write, const void *what);
int cli_write_both(const struct options *options, const char *job, writer *json, writer *text,
                   const void *what);

/* Whether the files of --json, --output and --junit can be written, before any long work. */
int cli_check_outputs(const struct options *options);

typedef void renderer(FILE *out, struct db_snapshot *snapshot, const struct report_options *how);
renderer cli_render_json;

/* Writes --json, and with a renderer then --output or standard output. Returns the exit status. */
int cli_write_reports(const struct options *options, struct db_snapshot *snapshot, renderer *render,
                      const struct report_options *how);

struct db_tuning;

/* Likewise for a tuning; the text goes to --output or standard output. */
int cli_write_tuning(const struct options *options, const struct db_tuning *tuning);

/* Writes the page of all nights that the database has to --output or standard output. */
int cli_write_nights(const struct options *options, struct db *db);

/* For the commands that have only text, JSON and a page. */
int cli_check_format(const struct options *options);
