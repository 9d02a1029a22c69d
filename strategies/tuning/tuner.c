#include "strategies/tuning/tuner.h"

#include "base/clock.h"
#include "base/secrets.h"
#include "base/shell.h"
#include "base/units.h"
#include "strategies/child.h"
#include "strategies/tuning/recipe.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_RUNS = 40, RUNS_WITHIN_BUDGET = 1000 };

/* What a command gets between SIGTERM and SIGKILL, and the share and the seconds of a budget that
 * are kept for that and for the verdict. */
static const double GRACE = 2, ENDING_SHARE = 0.05, LEAST_ENDING = 0.1;

static void settle_runs(struct tuner *tuner)
{
    const struct tuning_request *request = tuner->request;
    size_t runs = request->budget > 0 ? RUNS_WITHIN_BUDGET : DEFAULT_RUNS;
    if (request->method == &method_exhaustive && request->space->parameters.count)
        runs = (size_t)fmin(space_size(request->space), MOST_WALKED) + schedule_extra_runs() + 1;
    tuner->schedule.runs = request->runs ? request->runs : runs;
}

static void describe_space(struct tuner *tuner)
{
    struct db_tuning *tuning = &tuner->tuning;
    VEC_EACH (parameter, tuning->parameters)
        VEC_FREE(parameter->values);
    tuning->parameters.count = 0;
    VEC_EACH (parameter, tuner->request->space->parameters) {
        struct db_parameter described = {.name = parameter->name,
                                         .finding = parameter->finding,
                                         .property = parameter->property};
        VEC_EACH (value, parameter->values)
            VEC_PUSH(described.values,
                     (struct db_choice){secrets_mask(&tuning->arena, value->text),
                                        secrets_mask(&tuning->arena, value->companions), NAN});
        VEC_PUSH(tuning->parameters, described);
    }
    settle_runs(tuner);
}

static int take_suggestions(struct tuner *tuner, struct error *error)
{
    struct db_snapshot *snapshot = db_read_run(tuner->db, tuner->tuning.run, NULL, error);
    if (!snapshot)
        return -1;
    space_suggest(tuner->request->space, snapshot, tuner->request->command);
    double unexplained = db_find_figure(snapshot, SECTION_VERDICT, FIGURE_UNEXPLAINED);
    if (unexplained > db_find_figure(snapshot, SECTION_VERDICT, FIGURE_SOUND_LIMIT))
        tuner->unexplained = unexplained;
    db_snapshot_destroy(snapshot);
    return 0;
}

/* Whether the recorded trials are of the space as it is now. */
static bool fits(const struct db_tuning *tuning, const struct space *space)
{
    bool same = tuning->parameters.count == space->parameters.count;
    for (size_t i = 0; same && i < space->parameters.count; i++)
        same = tuning->parameters.items[i].values.count == space->parameters.items[i].values.count;
    return same;
}

static int resume(struct tuner *tuner, int64_t identity, const char *host, struct error *error)
{
    struct db_tuning *tuning = &tuner->tuning;
    if (db_read_tuning(tuner->db, 0, identity, tuning, error) < 0)
        return -1;
    if (tuning->id && tuning->state == DB_RUNNING && tuning->host &&
        strcmp(tuning->host, host) == 0)
        return error_set(error, "process %d is already tuning this command in this folder",
                         tuning->pid);
    bool open = tuning->id && tuning->state != DB_COMPLETE && !tuner->request->restart;
    if (open && tuning->run && take_suggestions(tuner, error) < 0)
        return -1;
    if (!open || !fits(tuning, tuner->request->space))
        db_tuning_free(tuning);
    VEC_EACH (trial, tuning->trials)
        if (trial->status == TRIAL_RUNNING)
            trial->status = TRIAL_INTERRUPTED;
    return 0;
}

int tuner_open(struct tuner *tuner, const struct tuning_request *request, struct db *db,
               struct error *error)
{
    *tuner =
        (struct tuner){.request = request,
                       .db = db,
                       .schedule = {request->space, request->method, request->seed,
                                    .budget = request->budget > 0 ? request->budget : INFINITY}};
    if (request->method == &method_exhaustive && space_size(request->space) > MOST_WALKED)
        return error_set(
            error, "the space has %.3g settings; the exhaustive method takes at most a million",
            space_size(request->space));
    char host[HOST_NAME_MAX + 1] = "", folder[PATH_MAX] = "";
    gethostname(host, sizeof host - 1);
    uint64_t key = hash_text(space_digest(request->space), getcwd(folder, sizeof folder));
    for (size_t i = 0; request->command[i]; i++)
        key = hash_text(key, request->command[i]);
    key = request->sbatch ? hash_text(key, request->sbatch) : key;
    int64_t identity =
        (int64_t)(hash_add(hash_text(key, request->objective), request->maximize) >> 1 | 1);
    if (db && resume(tuner, identity, host, error) < 0)
        return -1;
    struct db_tuning *t = &tuner->tuning;
    t->identity = identity;
    t->command = shell_command(&t->arena, secrets_mask_command(&t->arena, request->command));
    t->folder = arena_strdup(&t->arena, folder);
    t->host = arena_strdup(&t->arena, host);
    t->pid = getpid();
    t->started = clock_seconds(CLOCK_REALTIME);
    t->objective = request->objective;
    t->maximize = request->maximize;
    t->method = request->method->name;
    t->state = DB_RUNNING;
    t->ratio = t->low = t->high = NAN;
    t->reason = t->recipe = NULL;
    describe_space(tuner);
    return 0;
}

void tuner_close(struct tuner *tuner)
{
    trials_free(&tuner->trials);
    workshop_close(&tuner->workshop);
    db_tuning_free(&tuner->tuning);
}

static bool needs_search(const struct tuner *tuner)
{
    return !tuner->request->space->parameters.count && !tuner->request->space->suggested;
}

size_t tuner_runs_left(const struct tuner *tuner)
{
    size_t runs = db_tuning_runs(&tuner->tuning);
    if (needs_search(tuner))
        return runs < tuner->schedule.runs ? tuner->schedule.runs - runs : 0;
    return tuner->tuning.parameters.count ? schedule_runs_left(&tuner->schedule, &tuner->tuning)
                                          : 0;
}

static const char *const *searcher(struct tuner *tuner)
{
    struct arena *arena = &tuner->workshop.arena;
    size_t count = 0;
    while (tuner->request->searcher[count])
        count++;
    tuner->found = arena_printf(arena, "%s/found.json", tuner->workshop.scratch);
    char *database = NULL;
    for (const char *c = tuner->workshop.database; *c; c++)
        xappend(&database, *c == '%' ? "%%%c" : "%c", *c);
    const char *const rest[] = {
        "--db", arena_strdup(arena, database), "--launches", "1", "--json", tuner->found, "--",
        NULL};
    const char **words = arena_alloc(arena, count * sizeof *words + sizeof rest);
    memcpy(mempcpy(words, tuner->request->searcher, count * sizeof *words), rest, sizeof rest);
    free(database);
    return words;
}

static int open_workshop(struct tuner *tuner, struct error *error)
{
    const struct tuning_request *request = tuner->request;
    const char *const scripts[] = {request->space->build, request->space->prepare,
                                   request->space->validate};
    word_list named = {0};
    for (size_t i = 0; request->command[i]; i++)
        VEC_PUSH(named, request->command[i]);
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        if (scripts[i])
            VEC_PUSH(named, scripts[i]);
    VEC_PUSH(named, NULL);
    int result = workshop_open(
        &tuner->workshop,
        &(struct workshop_request){request->database, request->sbatch, request->harmless,
                                   request->harmless_count, named.items, request->in_place},
        error);
    VEC_FREE(named);
    return result;
}

int tuner_start(struct tuner *tuner, struct error *error)
{
    const struct tuning_request *request = tuner->request;
    struct workshop *workshop = &tuner->workshop;
    double origin = clock_now() - tuner->tuning.seconds;
    keeper_catch_signals();
    if (open_workshop(tuner, error) < 0 ||
        db_write_tuning(tuner->db, &tuner->tuning, true, error) < 0)
        return -1;
    workshop->grace = fmin(GRACE, ENDING_SHARE / 2 * tuner->schedule.budget);
    tuner->schedule.budget -= 2 * workshop->grace + LEAST_ENDING;
    workshop->deadline = origin + tuner->schedule.budget;
    tuner->trials = (struct trials){
        request->command,
        request->space,
        searcher(tuner),
        request->figure,
        request->timeout,
        tuner->db,
        &tuner->tuning,
        workshop,
        {.space = request->space, .workshop = workshop, .products.workshop = workshop},
        .origin = origin};
    return 0;
}

static int take_search(struct tuner *tuner, struct error *error)
{
    tuner->tuning.run = child_read(tuner->found).run;
    if (!tuner->tuning.run)
        return error_set(
            error, "the search has left no result; `sounder search` with this command shows why");
    if (take_suggestions(tuner, error) < 0)
        return -1;
    describe_space(tuner);
    return db_write_tuning(tuner->db, &tuner->tuning, true, error);
}

int tuner_step(struct tuner *tuner, struct error *error)
{
    struct db_tuning *tuning = &tuner->tuning;
    struct turn turn = {.purpose = TRIAL_SEARCH, .to_beat = NAN};
    size_t before = tuning->trials.count;
    tuning->seconds = clock_now() - tuner->trials.origin;
    if (workshop_is_over(&tuner->workshop) ||
        (needs_search(tuner)
             ? !tuner_runs_left(tuner)
             : !tuning->parameters.count || !schedule_next(&tuner->schedule, tuning, &turn)))
        return 0;
    if (trials_run(&tuner->trials, &turn, error) < 0)
        return -1;
    if (tuning->trials.count == before)
        return 0;
    const struct db_trial *trial = &tuning->trials.items[before];
    if (trial->status == TRIAL_OK)
        return turn.purpose == TRIAL_SEARCH && take_search(tuner, error) < 0 ? -1 : 1;
    tuner->failed = trial->status != TRIAL_INTERRUPTED && isnan(schedule_baseline_seconds(tuning));
    return tuner->failed ? error_set(error, "the baseline fails, so there is nothing to tune: %s",
                                     trial->note)
                         : 1;
}

int tuner_finish(struct tuner *tuner, const char *obstacle, struct error *error)
{
    struct db_tuning *tuning = &tuner->tuning;
    const struct space *space = tuner->request->space;
    bool interrupted = keeper_signal();
    schedule_conclude(&tuner->schedule, tuning, !interrupted && !obstacle);
    if (space->suggested && !space->parameters.count)
        tuning->reason = "no finding of the search suggests a setting";
    if (!tuning->improved && tuning->reason && tuner->unexplained > 0)
        tuning->reason =
            arena_printf(&tuning->arena,
                         "%s. The search leaves %s of the core time unexplained, and "
                         "`sounder report %" PRId64 "` says where",
                         tuning->reason, units_percent(tuner->unexplained).text, tuning->run);
    if (obstacle) {
        tuning->improved = false;
        tuning->reason = arena_strdup(&tuning->arena, obstacle);
    }
    struct setting chosen = tuning->improved ? tuning->candidate : (struct setting){0};
    tuning->recipe = recipe_for(space, &chosen, tuner->request->command, !tuner->request->in_place,
                                &tuning->arena);
    if (tuner->request->in_place && !tuner->failed &&
        trials_build(&tuner->trials, &chosen, &tuning->arena))
        tuning->recipe = arena_printf(
            &tuning->arena, "# The folder holds the build of another setting.\n%s", tuning->recipe);
    /* Only trials that can be trusted are worth resuming. */
    bool lost = tuner->failed || tuner->trials.cannot_go_on;
    tuning->state = (interrupted || obstacle) && !lost ? DB_INTERRUPTED : DB_COMPLETE;
    tuning->seconds = clock_now() - tuner->trials.origin;
    return db_write_tuning(tuner->db, tuning, true, error);
}
