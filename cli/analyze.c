#include "base/clock.h"
#include "cli/cli.h"
#include "cli/knowledge.h"
#include "cli/output.h"
#include "engine/offline.h"

#include <math.h>
#include <unistd.h>

enum { BAR = 40 };
static const double REDRAW = 0.1; /* seconds */

static void draw_progress(double share)
{
    static const char done[BAR + 1] = "########################################";
    static double next;
    if (clock_now() < next)
        return;
    next = clock_now() + REDRAW;
    share = fmin(share, 1);
    fprintf(stderr, "\r[%-*.*s] %3.0f%%", BAR, (int)(share * BAR), done, 100 * share);
}

static int store(const struct options *options, const struct import *import)
{
    struct db *db = cli_open_db(options, DB_WRITE);
    if (!db)
        return EXIT_UNUSABLE;
    struct error error;
    struct search_options how = {
        .program = import->program, .strategy = options->strategy, .threshold = options->threshold};
    struct db_run run = {.command = (const char *const *)options->words,
                         .source = import->format,
                         .events = import->events,
                         .wall_seconds = import->wall_seconds};
    struct db_snapshot *snapshot =
        offline_import(&how, wire_blob(&import->records.out), db, &run, &error) < 0
            ? NULL
            : db_read_run(db, run.id, NULL, &error);
    struct report_options shown = cli_report_options(options);
    int status = snapshot ? cli_write_reports(options, snapshot, report_text, &shown)
                          : cli_fail(EXIT_UNUSABLE, "%s", error.text);
    db_snapshot_destroy(snapshot);
    db_close(db);
    return status;
}

/* What cannot be written is found before a long trace is read. */
static int analyse(const struct options *options, const struct asl_program *program)
{
    struct error error;
    struct arena arena = {0};
    bool writable =
        db_check(options->db, &error) == 0 &&
        (!options->json || output_check(output_name(&arena, options->json, output_job(&arena)),
                                        options->db, &error) == 0);
    arena_free(&arena);
    if (!writable)
        return cli_fail(EXIT_UNUSABLE, "%s", error.text);
    struct import import = {.program = program,
                            .progress = isatty(STDERR_FILENO) ? draw_progress : NULL};
    int result = import_file(&import, options->words[0], &error);
    if (import.progress)
        fprintf(stderr, "\r%*s\r", BAR + 8, "");
    int status = result < 0 ? cli_fail_in_file(EXIT_UNUSABLE, &error) : store(options, &import);
    link_close(&import.records);
    return status;
}

static int run(const struct options *options)
{
    struct knowledge knowledge;
    int status = knowledge_load(&knowledge, options, NULL);
    status = status ? status : analyse(options, knowledge.program);
    knowledge_free(&knowledge);
    return status;
}

const struct command command_analyze = {
    .name = "analyze",
    .usage = "FILE",
    .summary = "search a trace or a profile from another tool",
    .details =
        "Reads an OTF2 or OTF archive, given by its anchor file or its folder, or a perf.data. It "
        "evaluates the properties on all of it, stores the result as a run, and shows the report.",
    .options = OPTION(ALL) | OPTION(JSON) | FILE_LISTS | OPTION(THRESHOLD) | OPTION(STRATEGY),
    .fewest = 1,
    .most = 1,
    .run = run,
};
