#include "cli/measuring.h"

#include "cli/cli.h"
#include "cli/knowledge.h"
#include "cli/output.h"
#include "cli/searcher.h"
#include "engine/launch.h"
#include "strategies/sizes.h"
#include "strategies/strategies.h"

#include <signal.h>

enum { NOT_STARTED = -1 }; /* for a reason of our own, which has been given */

static void write_json(struct db_snapshot *snapshot, const char *name, const char *db)
{
    struct error error;
    FILE *out = output_open(name, db, &error);
    if (out)
        report_json(out, snapshot);
    if (!out || output_close(out, name, &error) < 0)
        cli_fail(0, "warning: %s", error.text);
}

static void write_reports(const struct options *options, const char *json, struct db *db,
                          int64_t run)
{
    struct error error;
    struct db_snapshot *snapshot = db_read_run(db, run, NULL, &error);
    if (!snapshot) {
        cli_fail(0, "warning: %s", error.text);
        return;
    }
    /* The program is over, so nothing inherits this, and its status must survive our writes. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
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
    struct db *db = cli_open_db(options, DB_WRITE);
    if (!db)
        return NOT_STARTED;
    if (request->strategy == &strategy_scaling) {
        name_list searcher = searcher_words(options, arena);
        VEC_PUSH(searcher, NULL);
        sizes_launch(&(struct sizes_request){searcher.items, options->sizes, cli_say}, request, db,
                     arena);
        VEC_FREE(searcher);
    }
    struct search_result result = {.exit_status = EXIT_OURS};
    struct error error;
    if (search_run(request, db, &result, &error) < 0)
        cli_fail(0, "%s%s", result.started ? "warning: " : "", error.text);
    if (result.run)
        write_reports(options, json, db, result.run);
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
        request->threshold = options->threshold;
        status = measure(options, request, json, &arena);
    }
    knowledge_free(&knowledge);
    arena_free(&arena);
    return status == NOT_STARTED ? cli_give_up(options->words, request->watch) : status;
}
