#include "cli/cli.h"

#include "agents/node/events.h"
#include "asl/suggest.h"
#include "cli/knowledge.h"
#include "cli/output.h"
#include "engine/launch.h"
#include "engine/search.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Inside a launcher every rank would make a search of its own, and none would see the others. */
static int run_unmeasured(char *const *command, int rank)
{
    if (rank == 0)
        cli_fail(0, "started inside the launcher, so nothing is measured; put `sounder search --` "
                    "before the launcher");
    execvp(command[0], command);
    int number = errno;
    return cli_fail(number == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s",
                    command[0], strerror(number));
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
    fputc('\n', stderr);
    report_text(stderr, snapshot, &how);
    db_snapshot_destroy(snapshot);
}

static int search(const struct options *options, const char *json, const char *otf2,
                  const name_list *events, const struct knowledge *knowledge)
{
    struct db *db = cli_open_db(options, DB_WRITE);
    if (!db)
        return EXIT_OURS;
    struct search_options request = {.command = options->words,
                                     .program = knowledge->program,
                                     .tools = knowledge->tools.items,
                                     .tool_count = knowledge->tools.count,
                                     .launches = options->launches,
                                     .otf2 = otf2,
                                     .strategy = options->strategy,
                                     .threshold = options->threshold,
                                     .overhead = options->overhead,
                                     .events = events->items,
                                     .event_count = events->count,
                                     .focus = options->focus.items,
                                     .focus_count = options->focus.count,
                                     .start_after = options->start_after,
                                     .stop_after = options->stop_after};
    struct search_result result = {.exit_status = EXIT_OURS};
    struct error error;
    if (search_run(&request, db, &result, &error) < 0)
        cli_fail(0, "%s%s", result.run ? "warning: " : "", error.text);
    if (result.run)
        write_reports(options, json, db, result.run);
    db_close(db);
    return result.exit_status;
}

/* Returns the exit status for whatever keeps the search from starting, without leaving a file. */
static int check(const struct options *options, const char *json, const char *otf2,
                 struct error *error)
{
    if (options->stop_after > 0 && options->stop_after <= options->start_after) {
        error_set(error, "--stop-after must be later than --start-after; both count from the start "
                         "of the command");
        return EXIT_OURS;
    }
    int status = launch_check(options->words[0], error);
    if (status)
        return status;
    if ((json && output_check(json, options->db, error) < 0) ||
        (otf2 && search_check_otf2(otf2, error) < 0))
        return EXIT_OURS;
    char *folder = launch_folder(error);
    status = folder ? 0 : EXIT_OURS;
    free(folder);
    return status;
}

static int read_events(const struct options *options, name_list *events, struct arena *arena,
                       struct error *error)
{
    VEC_EACH (list, options->events) {
        for (char *rest = arena_strdup(arena, *list), *name; (name = strsep(&rest, ","));) {
            name += strspn(name, " ");
            for (char *end = name + strlen(name); end > name && end[-1] == ' ';)
                *--end = '\0';
            if (*name && !events_may_exist(name)) {
                event_names known = events_list();
                asl_suggest_unknown(error, "event", name, known.items, known.count);
                if (!strstr(error->text, "did you mean"))
                    error_set(
                        error,
                        "unknown event '%s'; `sounder doctor` lists those that can be counted",
                        name);
                VEC_FREE(known);
                return EXIT_OURS;
            }
            if (*name)
                VEC_PUSH(*events, name);
        }
    }
    return 0;
}

static int run(const struct options *options)
{
    int rank = launch_own_rank();
    if (rank >= 0)
        return run_unmeasured(options->words, rank);
    struct arena arena = {0};
    struct error error;
    const char *otf2 =
        options->otf2 ? output_name(&arena, options->otf2, output_job(&arena)) : NULL;
    const char *json =
        options->json ? output_name(&arena, options->json, output_job(&arena)) : NULL;
    name_list events = {0};
    int status = check(options, json, otf2, &error);
    status = status ? status : read_events(options, &events, &arena, &error);
    if (status) {
        cli_fail(status, "%s", error.text);
    } else {
        struct knowledge knowledge;
        status = knowledge_load(&knowledge, options, NULL)
                     ? EXIT_OURS
                     : search(options, json, otf2, &events, &knowledge);
        knowledge_free(&knowledge);
    }
    VEC_FREE(events);
    arena_free(&arena);
    return status;
}

const struct command command_search = {
    .name = "search",
    .usage = "[--] COMMAND...",
    .summary = "run a command and search it for what wastes time",
    .details = "Runs the command once, as it is, and searches it while it runs. Give the whole "
               "command, launcher included, or a script that starts it. The program keeps standard "
               "input and output; the report follows on standard error. The exit status is the "
               "program's, or 125 if Sounder fails before the start, 126 if the command cannot be "
               "run and 127 if it is not found.",
    .options = OPTION(ALL) | OPTION(JSON) | FILE_LISTS | OPTION(OTF2) | OPTION(THRESHOLD) |
               OPTION(STRATEGY) | OPTION(OVERHEAD) | OPTION(FOCUS) | OPTION(EVENTS) |
               OPTION(START_AFTER) | OPTION(STOP_AFTER) | OPTION(LAUNCHES) | OPTION(LAB),
    .starts_program = true,
    .passes_status = true,
    .fewest = 1,
    .most = SIZE_MAX,
    .run = run,
};
