#include "strategies/tuning/workshop.h"

#include "base/batch.h"
#include "base/clock.h"
#include "base/scratch.h"
#include "base/transcript.h"
#include "base/tree.h"
#include "base/units.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_WAIT_MS = 200, LATER_WAIT_MS = 2000, MOST_INPUT = 1 << 30 };

/* Every trial must get the same input. A pipe that stays silent is taken to have none. */
static int copy_input(struct workshop *workshop, struct error *error)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) < 0 || S_ISCHR(status.st_mode))
        return 0;
    workshop->input = arena_printf(&workshop->arena, "%s/input", workshop->scratch);
    FILE *copy = fopen(workshop->input, "we");
    char buffer[1 << 16];
    size_t total = 0;
    ssize_t size;
    while (copy && total <= MOST_INPUT && !keeper_signal() &&
           poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1,
                total ? LATER_WAIT_MS : FIRST_WAIT_MS) > 0 &&
           (size = read(STDIN_FILENO, buffer, sizeof buffer)) > 0 &&
           fwrite(buffer, (size_t)size, 1, copy))
        total += (size_t)size;
    bool failed = !copy || ferror(copy);
    if ((copy && fclose(copy) != 0) || failed)
        return error_set(error, "cannot keep the standard input in %s: %s", workshop->scratch,
                         strerror(errno));
    return total > MOST_INPUT
               ? error_set(error,
                           "the standard input, which every trial gets, may have at most 1 GiB")
               : 0;
}

static int refuse(const char *reason, struct error *error)
{
    return error_set(error,
                     "trials cannot be kept from changing your files: %s. Nothing has been "
                     "changed; --in-place lets trials change them",
                     reason);
}

/* A search needs the database's real folder, for the journal. It is shown where no script that
 * clears out old files will come upon it. */
static void find_database(struct workshop *workshop, const char *database)
{
    char *real = realpath(database, NULL);
    char *path = arena_strdup(&workshop->arena, real ? real : database), *name = basename(path);
    free(real);
    workshop->to_database =
        (struct passage){arena_printf(&workshop->arena, "%.*s.", (int)(name - path), path),
                         access("/sys/power", F_OK) == 0 ? "/sys/power" : "/proc/tty", false};
    workshop->database = workshop->in_place ? path
                                            : arena_printf(&workshop->arena, "%s/%s",
                                                           workshop->to_database.target, name);
}

static int open_view(struct workshop *workshop, const char *const *named, struct error *error)
{
    struct error reason;
    if (view_open(&workshop->view, named, &reason) < 0 ||
        remote_open(&workshop->remote, &workshop->view, workshop->sbatch ? workshop->scratch : ".",
                    named, &reason) < 0)
        return refuse(reason.text, error);
    VEC_PUSH(workshop->view.passages,
             (struct passage){workshop->scratch, workshop->scratch, false});
    return 0;
}

int workshop_open(struct workshop *workshop, const struct workshop_request *request,
                  struct error *error)
{
    *workshop = (struct workshop){
        .sbatch = request->sbatch, .deadline = INFINITY, .in_place = request->in_place};
    const char *temporary = getenv("TMPDIR");
    if (request->sbatch
            ? janitor_open(&workshop->janitor, scratch_create_shared(".", error), error) < 0
            : janitor_create(&workshop->janitor, temporary && *temporary ? temporary : P_tmpdir,
                             error) < 0)
        return -1;
    struct arena *arena = &workshop->arena;
    workshop->scratch = workshop->janitor.folder;
    workshop->output = arena_printf(arena, "%s/output", workshop->scratch);
    workshop->errors = arena_printf(arena, "%s/errors", workshop->scratch);
    workshop->log = arena_printf(arena, "%s/log", workshop->scratch);
    find_database(workshop, request->database);
    const char *database = basename(request->database);
    const char *const always[] = {".git", "__pycache__", basename(workshop->scratch), database,
                                  arena_printf(arena, "%s-*", database)};
    size_t count = request->harmless_count;
    for (size_t i = 0; i < COUNT_OF(always) + count; i++)
        VEC_PUSH(workshop->ignored, i < count ? request->harmless[i] : always[i - count]);
    VEC_PUSH(workshop->ignored, NULL);
    if (!request->in_place && open_view(workshop, request->named, error) < 0)
        return -1;
    return copy_input(workshop, error);
}

void workshop_close(struct workshop *workshop)
{
    remote_close(&workshop->remote);
    view_close(&workshop->view);
    janitor_close(&workshop->janitor);
    VEC_FREE(workshop->ignored);
    arena_free(&workshop->arena);
}

int workshop_check(const struct workshop *workshop, struct error *error)
{
    return *workshop->remote.refusal.text ? refuse(workshop->remote.refusal.text, error) : 0;
}

static int enter(void *context, struct error *error)
{
    struct workshop *workshop = context;
    if (workshop->searching)
        VEC_PUSH(workshop->view.passages, workshop->to_database);
    remote_set_environment();
    return view_enter(&workshop->view, error);
}

static void attend(void *context)
{
    struct workshop *workshop = context;
    if (workshop->watcher)
        watcher_attend(workshop->watcher);
    if (!workshop->in_place)
        remote_attend(&workshop->remote);
}

bool workshop_is_over(const struct workshop *workshop)
{
    return keeper_signal() || clock_now() >= workshop->deadline;
}

struct kept_end workshop_run(struct workshop *workshop, struct kept_command command)
{
    if (workshop_is_over(workshop))
        return (struct kept_end){.status = SIGNALLED, .timed_out = true};
    command.limit =
        fmin(command.limit > 0 ? command.limit : INFINITY, workshop->deadline - clock_now());
    command.grace = workshop->grace;
    if (!command.output)
        command.output = command.errors = workshop->log;
    command.enter = workshop->in_place ? NULL : enter;
    command.attend = attend;
    command.context = workshop;
    command.descriptor = !workshop->in_place ? workshop->remote.descriptor
                         : workshop->watcher ? workshop->watcher->descriptor
                                             : -1;
    struct kept_end end = keeper_run(&command);
    attend(workshop);
    remote_settle(&workshop->remote, !end.status && !end.timed_out);
    return end;
}

static struct kept_end run_job(struct workshop *workshop, struct kept_command command)
{
    command.limit = command.limit > 0 ? command.limit : INFINITY;
    command.grace = workshop->grace;
    struct batch_job job;
    struct error error;
    char *stem = xprintf("%s/job", workshop->scratch);
    bool submitted = batch_submit(&job, &command, "tune", workshop->sbatch, stem, &error) == 0;
    FILE *errors = submitted ? NULL : fopen(command.errors, "we");
    if (errors) {
        fputs(error.text, errors);
        fclose(errors);
    }
    while (submitted && job.state != BATCH_ENDED && !workshop_is_over(workshop)) {
        batch_nap();
        batch_poll(&job);
        attend(workshop);
    }
    struct kept_end end =
        job.state == BATCH_ENDED ? job.end : (struct kept_end){.status = 1, .timed_out = submitted};
    batch_free(&job);
    free(stem);
    return end;
}

static struct kept_end run_job_in_view(struct workshop *workshop, struct kept_command command)
{
    const struct passage passages[] = {{workshop->scratch, workshop->scratch, false},
                                       workshop->to_database};
    const char *launch = remote_depart(&workshop->remote, passages, 1 + workshop->searching);
    if (!launch)
        return (struct kept_end){.status = 1};
    const char *const wrapper[] = {workshop->remote.self, REMOTE_NODE_COMMAND, launch, ""};
    word_list words = {0};
    for (size_t i = 0; i < COUNT_OF(wrapper); i++)
        VEC_PUSH(words, wrapper[i]);
    for (size_t i = 0; command.words[i]; i++)
        VEC_PUSH(words, command.words[i]);
    VEC_PUSH(words, NULL);
    command.words = words.items;
    struct kept_end end = run_job(workshop, command);
    VEC_FREE(words);
    remote_settle(&workshop->remote, !end.status && !end.timed_out);
    return end;
}

struct kept_end workshop_measure(struct workshop *workshop, struct kept_command command)
{
    workshop->measured = workshop->view.marked = tree_now();
    workshop->view.durable = true;
    struct kept_end end = !workshop->sbatch || workshop_is_over(workshop)
                              ? workshop_run(workshop, command)
                          : workshop->in_place ? run_job(workshop, command)
                                               : run_job_in_view(workshop, command);
    workshop->view.durable = workshop->searching = false;
    return end;
}

const char *workshop_failure(const struct kept_end *end, const char *errors, const char *output,
                             struct arena *arena)
{
    if (end->timed_out)
        return arena_printf(arena, "no end after %s", units_time(end->seconds).text);
    const char *line = transcript_complaint(errors, arena);
    if (output && !strcasestr(line, "error")) {
        const char *other = transcript_complaint(output, arena);
        line = !*line || strcasestr(other, "error") ? other : line;
    }
    bool by_view = strstr(line, strerror(EROFS)) || strstr(line, strerror(EOVERFLOW)) ||
                   strstr(line, strerror(EXDEV)) || strstr(line, strerror(EBUSY));
    return arena_printf(arena, "exit status %d%s%s%s", end->status, *line ? ": " : "", line,
                        by_view ? " (it may need --in-place)" : "");
}

const char *workshop_script(struct workshop *workshop, const char *what, const char *script,
                            struct kept_command command, struct arena *arena)
{
    command.words = (const char *const[]){"sh", "-c", script, NULL};
    struct kept_end end = workshop_run(workshop, command);
    if (!end.status && !end.timed_out)
        return NULL;
    return arena_printf(arena, "%s: %s", what, workshop_failure(&end, workshop->log, NULL, arena));
}

/* Also if a folder above it is. */
static bool is_ignored(const struct workshop *workshop, const char *name, struct arena *arena)
{
    char *path = arena_strdup(arena, name);
    for (char *end = strchr(path, 0); end && end > path; end = strrchr(path, '/')) {
        *end = 0;
        if (survey_ignores(path, workshop->ignored.items))
            return true;
    }
    return false;
}

written_list workshop_written(const struct workshop *workshop, struct arena *arena)
{
    written_list files = {0};
    if (!workshop->in_place) {
        written_list all = view_written(&workshop->view, arena);
        VEC_EACH (file, all)
            if (!is_ignored(workshop, file->name, arena))
                VEC_PUSH(files, *file);
        VEC_FREE(all);
        return files;
    }
    struct survey survey = survey_take(".", workshop->ignored.items);
    TABLE_EACH (struct survey_file, file, survey.files) {
        struct stat status;
        if (stat(file->path, &status) == 0 && tree_changed_since(&status, workshop->measured)) {
            const char *name = arena_strdup(arena, file->path);
            VEC_PUSH(files, (struct written_file){name, name});
        }
    }
    survey_free(&survey);
    return files;
}
