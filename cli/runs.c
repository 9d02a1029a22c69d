#include "cli/cli.h"

#include "cli/output.h"

static void write_json(FILE *out, const void *listing)
{
    report_runs_json(out, (struct db_listing *)listing);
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
    int status = options->json
                     ? cli_write_file(options, options->json, options->job, write_json, listing)
                     : 0;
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
