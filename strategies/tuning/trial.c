#include "strategies/tuning/trial.h"

#include "base/clock.h"
#include "base/secrets.h"
#include "base/shell.h"
#include "strategies/tuning/launcher.h"
#include "strategies/tuning/result_check.h"

#include <string.h>
#include <unistd.h>

/* Watching slows a program that writes often, so only the first starts are watched. */
enum { WATCHED_STARTS = 3 };

static const double HOPELESS_FACTOR = 2, HOPELESS_SLACK = 0.2, HANG_FACTOR = 10, HANG_SLACK = 2;
static const double LEAST_CHECK_SECONDS = 600;

struct attempt {
    struct trials *trials;
    const struct turn *turn;
    struct db_trial *trial;
    struct invocation invocation;
    struct arena arena;
};

static void end_as(struct attempt *attempt, enum trial_status status, const char *note)
{
    attempt->trial->status = status;
    struct arena *arena = &attempt->trials->tuning->arena;
    attempt->trial->note =
        secrets_mask_output(arena, note, shell_command(arena, attempt->trials->command));
}

static int store(struct trials *trials, struct error *error)
{
    trials->tuning->seconds = clock_now() - trials->origin;
    return db_write_tuning(trials->db, trials->tuning, false, error);
}

static const char *run_script(struct attempt *attempt, const char *what, const char *script,
                              const char *input)
{
    struct trials *trials = attempt->trials;
    if (!script)
        return NULL;
    word_list variables = {0};
    if (input)
        VEC_PUSH(variables, arena_printf(&attempt->arena, "SOUNDER_OUTPUT=%s", input));
    VEC_EACH (variable, attempt->invocation.variables)
        VEC_PUSH(variables, *variable);
    /* A check that waits for ever on a broken result must not hang the tuning. */
    double limit =
        input ? fmax(LEAST_CHECK_SECONDS, HANG_FACTOR * attempt->trial->seconds) : INFINITY;
    const char *failure = workshop_script(
        trials->workshop, what,
        placeholders_in_script(trials->space, &attempt->turn->setting, script, &attempt->arena),
        (struct kept_command){.variables = variables.items, .input = input, .limit = limit},
        &attempt->arena);
    VEC_FREE(variables);
    return failure;
}

/* Returns a file through which this run depends on an earlier one, or the next will on this. */
static const char *find_carried(struct trials *trials, const struct survey *before,
                                const struct survey *after, struct arena *arena)
{
    TABLE_EACH (struct survey_file, file, before->files) {
        const uint64_t *left = table_get(&trials->left, file->key);
        if (!watcher_read_first(trials->workshop->watcher, file->key))
            continue;
        if (left && *left == file->stamp)
            return arena_printf(arena, "read %s, which an earlier run wrote",
                                shell_word(arena, file->path));
        if (!trials->space->prepare && survey_stamp(after, file->key) != file->stamp)
            return arena_printf(arena, "changed %s after reading it",
                                shell_word(arena, file->path));
    }
    TABLE_EACH (struct survey_file, file, after->files)
        if (survey_stamp(before, file->key) != file->stamp)
            *(uint64_t *)table_ensure(&trials->left, file->key, sizeof(uint64_t)) = file->stamp;
    return NULL;
}

static bool counts_cores(const struct trials *trials)
{
    return !trials->figure && strcmp(trials->tuning->objective, OBJECTIVE_CORE_SECONDS) == 0;
}

static struct kept_end start(struct attempt *attempt, double limit)
{
    struct trials *trials = attempt->trials;
    struct workshop *workshop = trials->workshop;
    word_list words = {0};
    for (size_t i = 0; attempt->turn->purpose == TRIAL_SEARCH && trials->searcher[i]; i++)
        VEC_PUSH(words, trials->searcher[i]);
    VEC_EACH (word, attempt->invocation.words)
        VEC_PUSH(words, *word);
    trials->starts++;
    workshop->searching = attempt->turn->purpose == TRIAL_SEARCH;
    struct kept_end end = workshop_measure(
        workshop, (struct kept_command){.words = words.items,
                                        .variables = attempt->invocation.variables.items,
                                        .input = workshop->input,
                                        .output = workshop->output,
                                        .errors = workshop->errors,
                                        .limit = limit});
    VEC_FREE(words);
    return end;
}

static void measure(struct attempt *attempt)
{
    struct trials *trials = attempt->trials;
    struct workshop *workshop = trials->workshop;
    struct db_trial *trial = attempt->trial;
    double cores = counts_cores(trials) ? attempt->invocation.cores : 1;
    double hang = trials->timeout > 0
                      ? trials->timeout
                      : HANG_FACTOR * schedule_baseline_seconds(trials->tuning) + HANG_SLACK;
    double hopeless =
        trials->figure ? NAN : HOPELESS_FACTOR * attempt->turn->to_beat / cores + HOPELESS_SLACK;
    struct kept_end end = start(attempt, fmin(hang, hopeless));
    trial->seconds = end.seconds;
    trial->value = counts_cores(trials) ? fmax(end.seconds * cores, end.cpu_seconds) : end.seconds;
    if (end.timed_out && end.seconds >= hopeless) {
        end_as(attempt, TRIAL_HOPELESS, NULL);
        return;
    }
    if (end.timed_out || end.status) {
        trial->value = NAN;
        end_as(attempt, end.timed_out ? TRIAL_TIMEOUT : TRIAL_FAILED,
               workshop_failure(&end, workshop->errors, workshop->output, &attempt->arena));
        return;
    }
    if (trial->purpose == TRIAL_SEARCH) { /* it is slowed down, and its report is in the output */
        trial->value = NAN;
        end_as(attempt, TRIAL_OK, NULL);
        return;
    }
    if (trials->figure)
        trial->value = transcript_figure(trials->figure, workshop->output);
    if (trials->figure && isnan(trial->value))
        trial->value = transcript_figure(trials->figure, workshop->errors);
    if (trial->value > 0 && isfinite(trial->value))
        end_as(attempt, TRIAL_OK, NULL);
    else
        end_as(attempt, TRIAL_INVALID,
               isnan(trial->value) ? "its output does not have the figure"
                                   : "its figure is not a positive number");
}

static void check(struct attempt *attempt)
{
    struct trials *trials = attempt->trials;
    const char *failure =
        run_script(attempt, "validate", trials->space->validate, trials->workshop->output);
    if (failure)
        end_as(attempt, TRIAL_INVALID, failure);
    else
        result_check_record(trials->space, &attempt->invocation, trials->workshop,
                            trials->figure ? attempt->trial->value : NAN, attempt->trial);
}

/* In place: measures the command, and sees to it that it neither takes nor leaves a head start. */
static int measure_watched(struct attempt *attempt, struct error *error)
{
    struct trials *trials = attempt->trials;
    struct workshop *workshop = trials->workshop;
    struct survey before = survey_take(".", workshop->ignored.items);
    watcher_begin(workshop->watcher, ".", &before);
    usleep(SURVEY_TICK_US);
    measure(attempt);
    struct survey after = survey_take(".", workshop->ignored.items);
    const char *carried = find_carried(trials, &before, &after, &attempt->arena);
    survey_free(&before);
    survey_free(&after);
    usleep(SURVEY_TICK_US);
    if (!carried)
        return 0;
    trials->cannot_go_on = true;
    end_as(attempt, TRIAL_INVALID, carried);
    return error_set(
        error,
        "the command %s, so its runs would not do the same work. Restore the start with --prepare, "
        "leave out --in-place, or name the file with --harmless",
        carried);
}

static int carry_out(struct attempt *attempt, struct watcher *watcher, struct error *error)
{
    struct trials *trials = attempt->trials;
    struct workshop *workshop = trials->workshop;
    const char *failure = builds_provide(&trials->builds, &attempt->turn->setting,
                                         attempt->invocation.variables.items, &attempt->arena);
    if (!failure && workshop->in_place &&
        (trials->starts < WATCHED_STARTS || builds_wants_reads(&trials->builds))) {
        struct survey survey = survey_take(".", workshop->ignored.items);
        watcher_open(watcher);
        workshop->watcher = watcher;
        watcher_begin(watcher, ".", &survey);
        survey_free(&survey);
    }
    failure = failure ? failure : run_script(attempt, "prepare", trials->space->prepare, NULL);
    if (failure || workshop_is_over(workshop)) {
        end_as(attempt, TRIAL_UNBUILT, failure);
        return 0;
    }
    if (store(trials, error) < 0)
        return -1;
    if (!workshop->watcher)
        measure(attempt);
    else if (measure_watched(attempt, error) < 0)
        return -1;
    if (attempt->trial->status == TRIAL_OK)
        check(attempt);
    if (!workshop->in_place && attempt->trial->status == TRIAL_OK)
        view_anticipate(&workshop->view, builds_layer(&trials->builds));
    if (workshop->watcher && builds_wants_reads(&trials->builds) &&
        attempt->trial->status == TRIAL_OK)
        builds_keep(&trials->builds, watcher);
    return 0;
}

int trials_run(struct trials *trials, const struct turn *turn, struct error *error)
{
    struct db_tuning *tuning = trials->tuning;
    VEC_PUSH(tuning->trials, (struct db_trial){turn->purpose, TRIAL_RUNNING, turn->setting,
                                               .seconds = NAN, .value = NAN});
    struct attempt attempt = {trials, turn, &tuning->trials.items[tuning->trials.count - 1],
                              .arena = {0}};
    attempt.invocation =
        launcher_invocation(trials->space, &turn->setting, trials->command, &attempt.arena);
    struct watcher watcher = {.descriptor = -1};
    int result = carry_out(&attempt, &watcher, error);
    trials->workshop->watcher = NULL;
    watcher_close(&watcher);
    if (!result && workshop_check(trials->workshop, error) < 0) {
        result = -1;
        trials->cannot_go_on = true;
        end_as(&attempt, attempt.trial->status == TRIAL_UNBUILT ? TRIAL_UNBUILT : TRIAL_INVALID,
               trials->workshop->remote.refusal.text);
    }
    /* What was cut short says nothing of its setting, even if it ended well on the signal. */
    bool cut = workshop_is_over(trials->workshop) && !trials->cannot_go_on;
    if (cut && attempt.trial->status == TRIAL_UNBUILT)
        tuning->trials.count--;
    else if (cut)
        end_as(&attempt, TRIAL_INTERRUPTED, NULL);
    result_check_judge(trials->space, tuning);
    launcher_release(&attempt.invocation);
    arena_free(&attempt.arena);
    return store(trials, result < 0 ? NULL : error) < 0 ? -1 : result;
}

const char *trials_build(struct trials *trials, const struct setting *setting, struct arena *arena)
{
    struct invocation invocation =
        launcher_invocation(trials->space, setting, trials->command, arena);
    const char *failure =
        builds_provide(&trials->builds, setting, invocation.variables.items, arena);
    launcher_release(&invocation);
    return failure;
}

void trials_free(struct trials *trials)
{
    builds_free(&trials->builds);
    table_free_values(&trials->left);
}
