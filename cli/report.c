#include "cli/cli.h"

#include "report/html/pages.h"
#include "report/sources.h"

#include <unistd.h>

static struct db_pictures pictures;

static void write_page(FILE *out, struct db_snapshot *snapshot, const struct report_options *how)
{
    html_run(out, snapshot, &pictures, how);
}

/* For each format, the findings and the statistics; NULL where it has none. */
static renderer *const renderers[][2] = {
    [FORMAT_TEXT] = {report_text, statistics_text},
    [FORMAT_JSON] = {cli_render_json, NULL},
    [FORMAT_CSV] = {report_csv, statistics_csv},
    [FORMAT_XHTML] = {NULL, statistics_xhtml},
    [FORMAT_DOT] = {NULL, statistics_dot},
    [FORMAT_METIS] = {NULL, statistics_metis},
    [FORMAT_PNG] = {report_pattern, NULL},
    [FORMAT_HTML] = {write_page, NULL},
    [FORMAT_GCC] = {report_gcc, NULL},
    [FORMAT_SARIF] = {report_sarif, NULL},
};

static bool has_edges(const struct db_snapshot *snapshot)
{
    bool found = false;
    VEC_EACH (pair, snapshot->messages)
        found |= pair->from != pair->to;
    return found;
}

static int check_pattern(const struct options *options, struct db *db, struct db_snapshot *snapshot,
                         struct error *error)
{
    if (!report_can_draw())
        return error_set(error, "this Sounder was built without libpng");
    if (!options->output && isatty(STDOUT_FILENO))
        return error_set(error, "name a file for the picture with -o");
    if (db_read_studies(db, snapshot->run.id, &snapshot->studies, &snapshot->arena, error) < 0)
        return -1;
    VEC_EACH (study, snapshot->studies)
        if (study->pattern.size)
            return 0;
    return error_set(error, "no loop of this run was traced to memory; its report says why");
}

static int show(const struct options *options, struct db *db, struct db_snapshot *snapshot)
{
    bool statistics = options->statistics || !renderers[options->format][0];
    struct error error;
    if (!renderers[options->format][statistics])
        return cli_fail(EXIT_UNUSABLE, "the statistics come as text, csv, xhtml, dot or metis");
    if (options->format == FORMAT_METIS && !has_edges(snapshot))
        return cli_fail(
            EXIT_UNUSABLE,
            "no two ranks of this run exchanged a message, and METIS takes no graph without edges");
    if (options->format == FORMAT_PNG && check_pattern(options, db, snapshot, &error) < 0)
        return cli_fail(EXIT_UNUSABLE, "%s", error.text);
    if (statistics && db_read_statistics(db, snapshot, &error) < 0)
        return cli_fail(EXIT_UNUSABLE, "%s", error.text);
    if (options->format == FORMAT_HTML && db_read_pictures(db, snapshot, &pictures, &error) < 0)
        return cli_fail(EXIT_UNUSABLE, "%s", error.text);
    sources_map(snapshot, options->source_maps.items, options->source_maps.count);
    struct report_options how = cli_report_options(options);
    int status = cli_write_reports(options, snapshot, renderers[options->format][statistics], &how);
    db_pictures_free(&pictures);
    return status;
}

static int show_nights(const struct options *options)
{
    if (options->format != FORMAT_HTML || options->word_count || options->tuning || options->json)
        return cli_fail(EXIT_UNUSABLE, "the history of the nights is one page: sounder report "
                                       "--nightly --format html -o FILE");
    struct db *db = cli_open_db(options, DB_READ);
    int status = db ? cli_write_nights(options, db) : EXIT_UNUSABLE;
    db_close(db);
    return status;
}

static int show_tuning(const struct options *options)
{
    if (options->format > FORMAT_HTML || options->statistics || options->job)
        return cli_fail(EXIT_UNUSABLE,
                        "a tuning is chosen by its number, and comes as text, json or html");
    int64_t id = options->word_count ? cli_id(options->words[0], "tuning") : 0;
    struct db *db = id || !options->word_count ? cli_open_db(options, DB_READ) : NULL;
    if (!db)
        return EXIT_UNUSABLE;
    struct db_tuning tuning;
    struct error error;
    int status = EXIT_UNUSABLE;
    if (db_read_tuning(db, id, 0, &tuning, &error) < 0)
        cli_fail(0, "%s", error.text);
    else if (!tuning.id)
        cli_fail(0, "%s has no tuning%s", options->db, id ? " of that number" : "");
    else
        status = cli_write_tuning(options, &tuning);
    db_tuning_free(&tuning);
    db_close(db);
    return status;
}

static int run(const struct options *options)
{
    if (options->nightly)
        return show_nights(options);
    if (options->tuning)
        return show_tuning(options);
    struct db *db;
    struct db_snapshot *snapshot = cli_read_run(options, &db);
    int status = snapshot ? show(options, db, snapshot) : EXIT_UNUSABLE;
    db_snapshot_destroy(snapshot);
    db_close(db);
    return status;
}

const struct command command_report = {
    .name = "report",
    .usage = "[RUN]",
    .summary = "show the result of a run, also while it is running",
    .details = "Shows the result of a stored run, by default the latest. A search that is still "
               "running, or that was killed, shows what it has found. In an output name, - is "
               "standard output, and %j is the run's job id or else its number.",
    .options = OPTION(FORMAT) | OPTION(STATISTICS) | OPTION(OUTPUT) | OPTION(JOB) | OPTION(ALL) |
               OPTION(TUNING) | OPTION(NIGHTLY) | OPTION(JSON) | OPTION(SOURCE_MAP) |
               OPTION(NO_SOURCE),
    .unset = OPTION(JSON),
    .most = 1,
    .run = run,
};
