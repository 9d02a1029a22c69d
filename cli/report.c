#include "cli/cli.h"

#include "cli/output.h"

#include <inttypes.h>

static int write_report(const struct options *options, struct db_snapshot *snapshot,
                        const char *pattern, enum format format)
{
    struct arena arena = {0};
    struct error error;
    const struct db_run *run = &snapshot->run;
    const char *job = run->job ? run->job : arena_printf(&arena, "%" PRId64, run->id);
    const char *name = output_name(&arena, pattern, job);
    struct report_options how = cli_report_options(options);
    FILE *out = output_open(name, options->db, &error);
    if (out && format == FORMAT_JSON)
        report_json(out, snapshot);
    else if (out)
        report_text(out, snapshot, &how);
    int status = 0;
    if (!out || output_close(out, name, &error) < 0)
        status = cli_fail(EXIT_UNUSABLE, "%s", error.text);
    arena_free(&arena);
    return status;
}

static int write_reports(const struct options *options, struct db_snapshot *snapshot)
{
    const char *output = options->output ? options->output : "-";
    int status = options->json ? write_report(options, snapshot, options->json, FORMAT_JSON) : 0;
    bool taken = options->json && output_is_standard(options->json) && output_is_standard(output);
    return status || taken ? status : write_report(options, snapshot, output, options->format);
}

static int run(const struct options *options)
{
    int64_t id = 0;
    if (options->word_count && options->job)
        return cli_fail(EXIT_UNUSABLE, "give a run or --job, not both");
    if (options->word_count)
        id = cli_id(options->words[0], "run");
    struct db *db = id || !options->word_count ? cli_open_db(options, DB_READ) : NULL;
    if (!db)
        return EXIT_UNUSABLE;
    struct error error;
    struct db_snapshot *snapshot = db_read_run(db, id, options->job, &error);
    db_close(db);
    int status =
        snapshot ? write_reports(options, snapshot) : cli_fail(EXIT_UNUSABLE, "%s", error.text);
    db_snapshot_destroy(snapshot);
    return status;
}

const struct command command_report = {
    .name = "report",
    .usage = "[RUN]",
    .summary = "show the result of a run, also while it is running",
    .details = "Shows the result of a stored run, by default the latest. A search that is still "
               "running, or that was killed, shows what it has found. In an output name, - is "
               "standard output, and %j is the run's job id or else its number.",
    .options = OPTION(FORMAT) | OPTION(OUTPUT) | OPTION(JOB) | OPTION(ALL) | OPTION(JSON),
    .unset = OPTION(JSON),
    .most = 1,
    .run = run,
};
