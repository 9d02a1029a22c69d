#include "cli/cli.h"

#include "cli/output.h"

static int write_json(const struct options *options, struct db_listing *listing)
{
    struct arena arena = {0};
    struct error error;
    const char *name =
        output_name(&arena, options->json, options->job ? options->job : output_job(&arena));
    FILE *out = output_open(name, options->db, &error);
    if (out)
        report_runs_json(out, listing);
    bool failed = !out || output_close(out, name, &error) < 0;
    arena_free(&arena);
    return failed ? cli_fail(EXIT_UNUSABLE, "%s", error.text) : 0;
}

static int run(const struct options *options)
{
    struct db *db = cli_open_db(options, DB_READ);
    if (!db)
        return EXIT_UNUSABLE;
    struct error error;
    struct db_listing *listing = db_list_runs(db, options->job, &error);
    db_close(db);
    if (!listing)
        return cli_fail(EXIT_UNUSABLE, "%s", error.text);
    struct report_options how = cli_report_options(options);
    if (!options->json || !output_is_standard(options->json))
        report_runs(stdout, listing, &how);
    int status = options->json ? write_json(options, listing) : 0;
    db_listing_destroy(listing);
    return status;
}

const struct command command_runs = {
    .name = "runs",
    .usage = "",
    .summary = "list the stored runs",
    .details = "Lists the stored runs, the oldest first, each with its most severe problem.",
    .options = OPTION(JOB) | OPTION(ALL) | OPTION(JSON),
    .unset = OPTION(JSON),
    .run = run,
};
