#include "cli/cli.h"

#include "report/sources.h"

static int run(const struct options *options)
{
    int64_t id = cli_id(options->words[0], "finding");
    struct db *db = id ? cli_open_db(options, DB_READ) : NULL;
    if (!db)
        return EXIT_UNUSABLE;
    struct error error;
    struct db_snapshot *snapshot = db_read_finding(db, id, &error);
    db_close(db);
    if (!snapshot)
        return cli_fail(EXIT_UNUSABLE, "%s", error.text);
    sources_map(snapshot, options->source_maps.items, options->source_maps.count);
    struct report_options how = cli_report_options(options);
    report_explain(stdout, snapshot, &how);
    db_snapshot_destroy(snapshot);
    return 0;
}

const struct command command_explain = {
    .name = "explain",
    .usage = "FINDING",
    .summary = "show the hypotheses, experiments and values behind a finding",
    .details =
        "Shows how the search came to the finding with that number: the hypotheses that led "
        "to it and those that failed at its place, the experiments and why each was planned, "
        "the evidence on each rank, and the call path of the cause.",
    .options = OPTION(ALL) | OPTION(SOURCE_MAP),
    .fewest = 1,
    .most = 1,
    .run = run,
};
