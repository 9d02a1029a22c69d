#include "strategies/tuning/result_check.h"

#include "base/shell.h"
#include "strategies/tuning/output_match.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define THREADS "OMP_NUM_THREADS="

enum { LISTED_STREAMS = 6 };

static int threads_of(const struct space *space, const struct invocation *invocation)
{
    const char *text = getenv("OMP_NUM_THREADS");
    const word_list lists[] = {invocation->words, invocation->variables};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VEC_EACH (word, lists[i])
            if (*word && strncmp(*word, THREADS, strlen(THREADS)) == 0)
                text = *word + strlen(THREADS);
    return (int)fmin(fmax(1, text && *text ? strtod(text, NULL) : space->threads), UINT16_MAX);
}

/* In place, the file to which our own progress goes is among the written ones. */
static bool is_ours(const char *path)
{
    struct stat file, ours;
    bool same = false;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        same |= fstat(stream, &ours) == 0 && stat(path, &file) == 0 && file.st_dev == ours.st_dev &&
                file.st_ino == ours.st_ino;
    return same;
}

/* Fortran opens its input for writing too. That is no result, and says nothing of the work. */
static bool is_only_opened(const struct written_file *file)
{
    struct stat copy, original;
    return strcmp(file->name, file->content) != 0 && stat(file->content, &copy) == 0 &&
           stat(file->name, &original) == 0 && copy.st_size == original.st_size &&
           copy.st_mtim.tv_sec == original.st_mtim.tv_sec &&
           copy.st_mtim.tv_nsec == original.st_mtim.tv_nsec;
}

/* A search's report is in its standard error. */
static void read_outputs(struct outputs *outputs, const struct workshop *workshop, bool search)
{
    VEC(struct output_file) files = {0};
    written_list written = workshop_written(workshop, &outputs->arena);
    VEC_PUSH(files, (struct output_file){STANDARD_OUTPUT, workshop->output});
    if (!search)
        VEC_PUSH(files, (struct output_file){STANDARD_ERROR, workshop->errors});
    VEC_EACH (file, written)
        if (!is_ours(file->content) && !is_only_opened(file))
            VEC_PUSH(files, (struct output_file){file->name, file->content});
    outputs_read(outputs, files.items, files.count, workshop->deadline);
    VEC_FREE(files);
    VEC_FREE(written);
}

void result_check_record(const struct space *space, const struct invocation *invocation,
                         const struct workshop *workshop, double figure, struct db_trial *trial)
{
    if (space->validate || !(space->suggested || trial->purpose == TRIAL_SEARCH))
        return;
    long ranks = launcher_ranks(invocation->words.items);
    struct outputs outputs = {.seconds = trial->seconds,
                              .figure = figure,
                              .ranks = (int)fmax(1, ranks ? (double)ranks : space->ranks),
                              .threads = threads_of(space, invocation)};
    for (size_t i = 0; i < invocation->own_count; i++) {
        const char *variable = invocation->variables.items[i];
        if (strncmp(variable, THREADS, strlen(THREADS)) != 0)
            outputs_expect_echo(&outputs, variable);
    }
    outputs.command = shell_command(&outputs.arena, invocation->words.items);
    read_outputs(&outputs, workshop, trial->purpose == TRIAL_SEARCH);
    outputs_encode(&outputs, &trial->outputs);
    outputs_free(&outputs);
}

/* Binding sets the number of threads where nothing else does. */
static bool divides_work(const struct space *space, const struct setting *setting)
{
    bool divides = false;
    for (size_t i = 0; i < space->parameters.count; i++) {
        const char *name = space->parameters.items[i].name,
                   *with = space_chosen(space, setting, i)->companions;
        divides |=
            setting->at[i] &&
            (strcmp(name, RANKS_PARAMETER) == 0 || strcmp(name, "OMP_DYNAMIC") == 0 ||
             strstr(name, "THREADS") || strstr(name, "THREAD_LIMIT") || strstr(name, "WORKERS") ||
             (with && strstr(with, "THREADS=")) ||
             (strstr(name, "binding_policy") && space->threads > 1 && !getenv("OMP_NUM_THREADS")));
    }
    return divides;
}

static void judge(const struct space *space, const struct output_baselines *baselines,
                  struct db_tuning *tuning, struct db_trial *trial)
{
    struct arena arena = {0};
    struct outputs outputs;
    struct output_match match = {0};
    bool divides = divides_work(space, &trial->setting);
    if (outputs_decode(&outputs, &trial->outputs) && baselines->count)
        match = output_match(baselines, &outputs, divides, &arena);
    const char *note = match.difference;
    if (!note && divides && !match.numbers && !match.bytes)
        note = "other ranks or threads may do less work, and no result could be compared";
    if (!note != !trial->differs || (note && (!trial->note || strcmp(note, trial->note) != 0))) {
        trial->differs = note != NULL;
        trial->status = note ? TRIAL_INVALID : TRIAL_OK;
        trial->note = arena_strdup(&tuning->arena, note);
        trial->revised = true;
    }
    VEC_FREE(match.streams);
    outputs_free(&outputs);
    arena_free(&arena);
}

static const char *describe(const struct output_baselines *baselines, struct arena *lasting)
{
    struct arena arena = {0};
    struct output_match match = output_match(baselines, baselines->runs[0], false, &arena);
    size_t count = match.streams.count;
    char *text = NULL;
    if (!count)
        xappend(&text, "No result could be compared: the baseline prints and writes no number that "
                       "is the same in each run, apart from measurements. So no setting with other "
                       "ranks or threads can win.");
    else
        xappend(&text, "Compared with %zu run%s of the baseline: the lines", baselines->count,
                baselines->count == 1 ? "" : "s");
    if (match.numbers)
        xappend(&text, "%s%" PRIu64 " number%s", match.bytes ? ", " : " and ", match.numbers,
                match.numbers == 1 ? "" : "s");
    if (match.bytes)
        xappend(&text, " and %" PRIu64 " bytes of binary data", match.bytes);
    for (size_t i = 0; i < count && i < LISTED_STREAMS; i++)
        xappend(&text, "%s%s",
                !i              ? " in "
                : i + 1 < count ? ", "
                                : " and ",
                match.streams.items[i]);
    if (count > LISTED_STREAMS)
        xappend(&text, " and %zu more", count - LISTED_STREAMS);
    if (count)
        xappend(&text,
                ". Whole numbers must be equal, and others within a relative tolerance of %g (%g "
                "in single precision) or their last digit; where that shows rounding which the "
                "program amplifies, within %g. Left out are timings, dates, the setting itself and "
                "what varies between those runs.",
                OUTPUT_TOLERANCE, SINGLE_TOLERANCE, GROWN_TOLERANCE);
    const char *result =
        arena_printf(lasting, "%s With --validate you decide what is right.", text);
    free(text);
    VEC_FREE(match.streams);
    arena_free(&arena);
    return result;
}

void result_check_judge(const struct space *space, struct db_tuning *tuning)
{
    if (space->validate || (!space->suggested && space->parameters.count)) {
        tuning->compared =
            space->validate
                ? "The results were checked by your `validate` alone."
                : "The results were not compared: in your own space, `validate` does that.";
        return;
    }
    if (!tuning->trials.count)
        return;
    struct outputs runs[MOST_BASELINES];
    struct output_baselines baselines = {0};
    for (int search = 0; search <= (baselines.count > 0); search++) {
        VEC_EACH (trial, tuning->trials) {
            if (trial->status != TRIAL_OK || setting_changes(&trial->setting) ||
                (trial->purpose == TRIAL_SEARCH) != search || baselines.count == MOST_BASELINES)
                continue;
            struct outputs *run = &runs[baselines.count];
            if (!outputs_decode(run, &trial->outputs)) {
                outputs_free(run);
                continue;
            }
            baselines.runs[baselines.count++] = run;
            baselines.search = search ? run : NULL;
        }
    }
    struct db_trial *last = &tuning->trials.items[tuning->trials.count - 1];
    bool learnt = !setting_changes(&last->setting);
    VEC_EACH (trial, tuning->trials)
        if ((learnt || trial == last || !trial->outputs.size) && setting_changes(&trial->setting) &&
            (trial->status == TRIAL_OK || trial->differs))
            judge(space, &baselines, tuning, trial);
    if (baselines.count && (learnt || !tuning->compared))
        tuning->compared = describe(&baselines, &tuning->arena);
    for (size_t i = 0; i < baselines.count; i++)
        outputs_free(&runs[i]);
}
