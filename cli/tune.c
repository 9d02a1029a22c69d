#include "cli/cli.h"

#include "base/secrets.h"
#include "base/shell.h"
#include "base/units.h"
#include "cli/knowledge.h"
#include "cli/output.h"
#include "cli/searcher.h"
#include "engine/launch.h"
#include "report/page.h"
#include "report/tuning.h"
#include "strategies/tuning/launcher.h"
#include "strategies/tuning/tuner.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

/* How long the command took when it was last searched in this folder, or NaN. */
static double earlier_seconds(const struct tuner *tuner)
{
    struct db_listing *listing = tuner->db ? db_list_runs(tuner->db, NULL, NULL) : NULL;
    if (!listing)
        return NAN;
    struct invocation baseline = launcher_invocation(tuner->request->space, &(struct setting){0},
                                                     tuner->request->command, &listing->arena);
    const char *command =
        shell_command(&listing->arena, secrets_mask_command(&listing->arena, baseline.words.items));
    double seconds = NAN;
    VEC_EACH (summary, listing->runs) {
        const struct db_run *run = &summary->run;
        if (run->state == DB_COMPLETE && !run->exit_status && run->folder &&
            !strcmp(run->folder, tuner->tuning.folder) &&
            !strcmp(shell_command(&listing->arena, run->command), command))
            seconds = run->wall_seconds;
    }
    launcher_release(&baseline);
    db_listing_destroy(listing);
    return seconds;
}

static void state_space(FILE *out, const struct tuner *tuner)
{
    const struct space *space = tuner->request->space;
    struct page page = {.out = out};
    if (!space->parameters.count)
        return;
    page_line(&page, "%s %.15g settings%s; the first value of each parameter is the baseline:",
              space->suggested ? "The findings suggest" : "The space has", space_size(space),
              space->constraints.count ? " before its constraints" : "");
    report_tuning_space(out, &tuner->tuning);
}

static void state_cost(FILE *out, const struct tuner *tuner)
{
    const struct tuning_request *request = tuner->request;
    struct page page = {.out = out};
    size_t runs = tuner_runs_left(tuner), made = db_tuning_runs(&tuner->tuning);
    double each = schedule_baseline_seconds(&tuner->tuning), builds = 1;
    each = isnan(each) ? earlier_seconds(tuner) : each;
    if (made)
        page_line(&page, "Resuming tuning %lld after %zu runs; --restart would start anew.",
                  (long long)tuner->tuning.id, made);
    if (!request->space->parameters.count)
        page_line(&page, "The first run is a search, whose findings give the parameters.");
    state_space(out, tuner);
    VEC_EACH (parameter, request->space->parameters)
        builds *= parameter->in_build ? (double)parameter->values.count : 1;
    char *cost = xprintf("at most %zu run%s of the command", runs, runs == 1 ? "" : "s");
    if (request->space->build)
        xappend(&cost, " and about %.0f builds", fmin(builds, (double)runs));
    if (request->budget > 0)
        xappend(&cost, ", within %s",
                units_time(fmax(0, request->budget - tuner->tuning.seconds)).text);
    if (isnan(each))
        xappend(&cost, ". The first run will show how long each takes");
    else
        xappend(&cost, ". At %s each, that is about %s", units_time(each).text,
                units_time(fmin(each * (double)runs, tuner->schedule.budget)).text);
    page_line(&page, "Expected cost: %s.", cost);
    if (request->in_place)
        page_line(&page, "With --in-place, each run may change your files.");
    free(cost);
}

static int run_trials(const struct options *options, struct tuner *tuner)
{
    struct error error, obstacle;
    if (tuner_start(tuner, &error) < 0)
        return cli_fail(EXIT_UNUSABLE, "%s", error.text);
    /* A reader of the progress that goes away must not end the tuning. Trials clear the mask. */
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    sigprocmask(SIG_BLOCK, &broken_pipe, NULL);
    const struct db_tuning *tuning = &tuner->tuning;
    int result;
    while ((result = tuner_step(tuner, &obstacle)) > 0) {
        report_tuning_progress(stderr, tuning, tuner_runs_left(tuner),
                               schedule_seconds_left(&tuner->schedule, tuning));
        if (tuning->trials.items[tuning->trials.count - 1].purpose == TRIAL_SEARCH)
            state_space(stderr, tuner);
    }
    int status = result < 0
                     ? cli_fail(tuner->failed ? EXIT_NEGATIVE : EXIT_UNUSABLE, "%s", obstacle.text)
                     : 0;
    if (tuner_finish(tuner, result < 0 ? obstacle.text : NULL, &error) < 0)
        status = cli_fail(EXIT_UNUSABLE, "%s", error.text);
    fputc('\n', stderr);
    int written = cli_write_tuning(options, tuning);
    return keeper_signal() ? SIGNALLED + keeper_signal() : status ? status : written;
}

static int tune(const struct options *options, const struct tuning_request *request)
{
    bool stored = !options->dry_run || access(options->db, F_OK) == 0;
    struct db *db = stored ? cli_open_db(options, options->dry_run ? DB_READ : DB_WRITE) : NULL;
    if (stored && !db)
        return EXIT_UNUSABLE;
    struct tuner tuner;
    struct error error;
    int status =
        tuner_open(&tuner, request, db, &error) < 0 ? cli_fail(EXIT_UNUSABLE, "%s", error.text) : 0;
    if (!status)
        state_cost(options->dry_run ? stdout : stderr, &tuner);
    if (!status && !options->dry_run)
        status = run_trials(options, &tuner);
    tuner_close(&tuner);
    db_close(db);
    return status;
}

static int check(const struct options *options, const struct space *space, struct arena *arena,
                 struct error *error)
{
    option_set objectives =
        options->typed & (OPTION(OBJECTIVE) | OPTION(MINIMIZE) | OPTION(MAXIMIZE));
    if (objectives & (objectives - 1))
        return error_set(error, "give only one of --objective, --minimize and --maximize");
    if (options->fresh && options->in_place)
        return error_set(error, "give only one of --fresh and --in-place");
    if (launch_own_rank() >= 0)
        return error_set(error,
                         "started inside the launcher; put `sounder tune --` before the launcher");
    if (options->json &&
        output_check(output_name(arena, options->json, output_job(arena)), options->db, error) < 0)
        return -1;
    for (size_t i = 0; i < options->word_count; i++)
        if (placeholders_check(space, options->words[i], error) < 0)
            return -1;
    bool may_appear = space->build || space->prepare || strchr(options->words[0], '{') ||
                      space_find(space, "PATH", strlen("PATH")) >= 0;
    return !may_appear && launch_check(options->words[0], error) ? -1 : 0;
}

/* Returns the exit status, after saying what is wrong. */
static int load(const struct options *options, struct space *space, struct arena *arena)
{
    struct error error;
    if (options->space &&
        space_read(space, options->space, (const char *const *)options->words, &error) < 0)
        return cli_fail_in_file(EXIT_UNUSABLE, &error);
    if (check(options, space, arena, &error) < 0)
        return cli_fail(EXIT_UNUSABLE, "%s", error.text);
    if (space->parameters.count)
        return 0;
    struct knowledge knowledge;
    int status = knowledge_load(&knowledge, options, NULL) ? EXIT_UNUSABLE : 0;
    knowledge_free(&knowledge);
    return status;
}

static int run(const struct options *options)
{
    struct arena arena = {0};
    struct error error;
    struct space space = {.prepare = options->prepare, .validate = options->validate};
    const char *pattern = options->maximize ? options->maximize : options->minimize;
    struct transcript_pattern *figure = pattern ? transcript_compile(pattern, &error) : NULL;
    int status = pattern && !figure ? cli_fail(EXIT_UNUSABLE, "%s", error.text)
                                    : load(options, &space, &arena);
    name_list searcher = searcher_words(options, &arena);
    VEC_PUSH(searcher, NULL);
    if (!status)
        status = tune(options,
                      &(struct tuning_request){.command = (const char *const *)options->words,
                                               .space = &space,
                                               .searcher = searcher.items,
                                               .database = options->db,
                                               .sbatch = options->sbatch,
                                               .objective = pattern ? pattern : options->objective,
                                               .figure = figure,
                                               .maximize = options->maximize,
                                               .in_place = options->in_place,
                                               .restart = options->restart,
                                               .method = options->method,
                                               .seed = (uint64_t)options->seed,
                                               .runs = (size_t)options->runs,
                                               .budget = options->budget,
                                               .timeout = options->timeout,
                                               .harmless = options->harmless.items,
                                               .harmless_count = options->harmless.count});
    VEC_FREE(searcher);
    transcript_release(figure);
    space_free(&space);
    arena_free(&arena);
    return status;
}

const struct command command_tune = {
    .name = "tune",
    .usage = "[--] COMMAND...",
    .summary = "find and confirm settings with which a command runs faster",
    .details = "Searches the command, tries the settings that the findings suggest, confirms the "
               "best against the baseline, and prints the lines to use. "
               "The command runs many times, and its output is not shown. Your files stay as they "
               "are. After an interruption "
               "the same command resumes. The exit status is 0 "
               "with or without a gain, 1 if the command fails as it is, and 2 if it cannot be "
               "tuned as asked.",
    .options = OPTION(SPACE) | OPTION(RUNS) | OPTION(BUDGET) | OPTION(OBJECTIVE) |
               OPTION(MINIMIZE) | OPTION(MAXIMIZE) | OPTION(PREPARE) | OPTION(VALIDATE) |
               OPTION(IN_PLACE) | OPTION(FRESH) | OPTION(HARMLESS) | OPTION(TIMEOUT) |
               OPTION(METHOD) | OPTION(SEED) | OPTION(RESTART) | OPTION(SBATCH) | OPTION(DRY_RUN) |
               OPTION(JSON) | OPTION(PROPERTIES) | OPTION(THRESHOLD),
    .starts_program = true,
    .fewest = 1,
    .most = SIZE_MAX,
    .run = run,
};
