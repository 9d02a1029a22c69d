#include "cli/cli.h"

#include "base/clock.h"
#include "cli/knowledge.h"
#include "engine/ingest.h"
#include "report/centre.h"
#include "report/html/pages.h"
#include "strategies/strategies.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

struct shown {
    struct ranking ranking;
    struct report_options how;
    enum format format;
};

static void write_json(FILE *out, const void *what)
{
    const struct shown *shown = what;
    report_centre_json(out, &shown->ranking, &shown->how);
}

static void write_format(FILE *out, const void *what)
{
    const struct shown *shown = what;
    (shown->format == FORMAT_JSON   ? report_centre_json
     : shown->format == FORMAT_HTML ? html_centre
     : shown->format == FORMAT_CSV  ? report_centre_csv
                                    : report_centre)(out, &shown->ranking, &shown->how);
}

static void warn(const char *text)
{
    cli_fail(0, "warning: %s", text);
}

static struct db_job_filter filter_of(const struct options *options)
{
    return (struct db_job_filter){options->since,   options->until,     options->user,
                                  options->account, options->partition, options->job};
}

/* In `--since 1d --prune 90d` the periods do not meet, so the first is that of the rankings alone.
 */
static struct db_job_filter pruned_jobs(const struct options *options)
{
    struct db_job_filter filter = filter_of(options);
    filter.since = filter.since < options->prune ? filter.since : NAN;
    return filter;
}

static int take_in(const struct options *options, struct db *db)
{
    struct knowledge knowledge = {0};
    struct ingest ingest = {options->spool, options->prune, warn, pruned_jobs(options), 0};
    struct error error;
    int status = options->spool && knowledge_load(&knowledge, options, NULL) ? EXIT_UNUSABLE : 0;
    if (!status && options->spool &&
        ingest_run(&ingest,
                   &(struct search_options){.program = knowledge.program,
                                            .strategy = &strategy_watch,
                                            .threshold = options->threshold},
                   db, &error) < 0)
        status = cli_fail(EXIT_UNUSABLE, "%s", error.text);
    knowledge_free(&knowledge);
    if (status || isnan(options->prune))
        return status;
    int64_t runs = db_prune(db, pruned_jobs(options), options->prune, &error);
    return runs < 0
               ? cli_fail(EXIT_UNUSABLE, "%s", error.text)
               : cli_fail(0, "pruned the spool files of %zu jobs, and the evidence of %lld runs",
                          ingest.removed, (long long)runs);
}

static int show(const struct options *options, struct db *db)
{
    struct db_jobs jobs;
    struct error error;
    int status = 0;
    if (db_read_jobs(db, filter_of(options), &jobs, &error) < 0) {
        status = cli_fail(EXIT_UNUSABLE, "%s", error.text);
    } else {
        struct shown shown = {ranking_of(&jobs), cli_report_options(options), options->format};
        status = cli_write_both(options, options->job, write_json, write_format, &shown);
        ranking_free(&shown.ranking);
    }
    db_jobs_free(&jobs);
    return status;
}

static int run(const struct options *options)
{
    if (options->format > FORMAT_CSV)
        return cli_fail(EXIT_UNUSABLE, "the rankings come as text, json, html or csv");
    if (options->since >= options->until)
        return cli_fail(EXIT_UNUSABLE, "--since must be earlier than --until");
    if (!isnan(options->prune) && options->since > clock_seconds(CLOCK_REALTIME))
        return cli_fail(EXIT_UNUSABLE, "--since is in the future, so it selects nothing to prune");
    if (!isnan(options->prune) && !options->spool && access(options->db, F_OK) < 0)
        return cli_fail(
            EXIT_UNUSABLE,
            "there is nothing to prune: no --spool is given, and there is no database %s",
            options->db);
    if (cli_check_outputs(options))
        return EXIT_UNUSABLE;
    /* A new database will hold what users cannot read of each other in the spool. */
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    struct db *db =
        cli_open_db(options, options->spool || !isnan(options->prune) ? DB_WRITE : DB_READ);
    umask(mask);
    int status = db ? take_in(options, db) : EXIT_UNUSABLE;
    status = status ? status : show(options, db);
    db_close(db);
    return status;
}

const struct command command_centre = {
    .name = "centre",
    .usage = "",
    .summary = "rank the watched jobs, users and programs by wasted core-hours",
    .details =
        "Takes in what is new in the spool folder, and ranks all jobs that the database has, "
        "or those of a period. Each has its main problem and the advice. It may be spelt "
        "`center`.",
    .options = OPTION(SPOOL) | OPTION(SINCE) | OPTION(UNTIL) | OPTION(USER) | OPTION(ACCOUNT) |
               OPTION(PARTITION) | OPTION(JOB) | OPTION(PRUNE) | OPTION(FORMAT) | OPTION(OUTPUT) |
               OPTION(JSON) | OPTION(ALL) | OPTION(PROPERTIES) | OPTION(THRESHOLD),
    .unset = OPTION(JSON),
    .run = run,
};
