#include "cli/measuring.h"

#include "agents/wire/launcher.h"
#include "cli/cli.h"
#include "cli/knowledge.h"
#include "cli/output.h"
#include "cli/searcher.h"
#include "engine/launch.h"
#include "strategies/sizes.h"
#include "strategies/strategies.h"

enum { NOT_STARTED = -1 }; /* for a reason of our own, which has been given */

static double end_patience(void)
{
    static const double USUAL = 0.5;
    long seconds = launcher_number(DB_WAIT_VARIABLE);
    return seconds >= 0 ? (double)seconds : USUAL;
}

static void write_json(struct db_snapshot *snapshot, const char *name, const char *db)
{
    struct error error;
    FILE *out = output_open(name, db, &error);
    if (out)
        report_json(out, snapshot);
    if (!out || output_close(out, name, &error) < 0)
        cli_fail(0, "warning: %s", error.text);
}

static void write_reports(const struct options *options, const char *json,
                          struct db_snapshot *snapshot)
{
    if (json)
        write_json(snapshot, json, options->db);
    struct report_options how = cli_report_options(options);
    if (!options->quiet) {
        fputc('\n', stderr);
        report_text(stderr, snapshot, &how);
    }
    db_snapshot_destroy(snapshot);
}

static int measure(const struct options *options, struct search_options *request, const char *json,
                   struct arena *arena)
{
    struct error error;
    struct db *db = db_open_at_once(options->db, &error);
    if (!db)
        return cli_fail(NOT_STARTED, "%s", error.text);
    int ended = SIZES_GO_ON;
    if (request->strategy == &strategy_scaling) {
        name_list searcher = searcher_words(options, arena);
        VEC_PUSH(searcher, NULL);
        ended = sizes_launch(&(struct sizes_request){searcher.items, options->sizes, cli_say},
                             request, db, arena);
        VEC_FREE(searcher);
    }
    struct search_result result = {.exit_status = EXIT_OURS};
    if (ended != SIZES_GO_ON)
        result.exit_status = ended;
    else if (search_run(request, db, &result, &error) < 0)
        cli_fail(0, "%s%s", result.started ? "warning: " : "", error.text);
    if (result.snapshot)
        write_reports(options, json, result.snapshot);
    if (result.pending && !options->quiet)
        cli_fail(0,
                 "%s. The run is kept beside it, and the next command that opens it adds the run",
                 error.text);
    db_close(db);
    return !result.started && result.exit_status == EXIT_OURS ? NOT_STARTED : result.exit_status;
}

/* Returns what keeps the search from starting, without leaving a file; else 0. */
static int check(const struct options *options, const char *json)
{
    struct error error;
    int status = launch_check(options->words[0], &error);
    if (status)
        return cli_fail(status, "%s", error.text);
    char *folder =
        json && output_check(json, options->db, &error) < 0 ? NULL : launch_folder(&error);
    status = folder ? 0 : cli_fail(NOT_STARTED, "%s", error.text);
    free(folder);
    return status;
}

/* Inside a launcher every rank would make a search of its own, and none would see the others. */
int measuring_run(const struct options *options, struct search_options *request)
{
    int rank = launch_own_rank();
    if (rank == 0)
        cli_fail(0,
                 "started inside the launcher, so nothing is measured; put `sounder %s --` "
                 "before the launcher",
                 request->watch ? "watch" : "search");
    if (rank >= 0)
        return cli_become(options->words);
    struct arena arena = {0};
    struct knowledge knowledge = {0};
    const char *json =
        options->json ? output_name(&arena, options->json, output_job(&arena)) : NULL;
    int status = check(options, json);
    if (!status && knowledge_load(&knowledge, options, NULL)) {
        status = NOT_STARTED;
    } else if (!status) {
        request->command = options->words;
        request->program = knowledge.program;
        request->tools = knowledge.tools.items;
        request->tool_count = request->watch ? 0 : knowledge.tools.count;
        request->patience = end_patience();
        request->ports = options->ports;
        request->db = options->db;
        request->threshold = options->threshold;
        status = measure(options, request, json, &arena);
    }
    knowledge_free(&knowledge);
    arena_free(&arena);
    return status == NOT_STARTED ? cli_give_up(options->words, request->watch) : status;
}
