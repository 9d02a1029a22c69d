#include "strategies/tuning/workshop.h"

#include "base/batch.h"
#include "base/clock.h"
#include "base/scratch.h"
#include "base/transcript.h"
#include "base/units.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FRESH_FOLDERS ".sounder-trial-*"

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

int workshop_open(struct workshop *workshop, const char *database, const char *sbatch,
                  const char *const *harmless, size_t count, struct error *error)
{
    *workshop = (struct workshop){.scratch = sbatch ? scratch_create_shared(".", error)
                                                    : scratch_create(error),
                                  .sbatch = sbatch,
                                  .deadline = INFINITY};
    if (!workshop->scratch)
        return -1;
    struct arena *arena = &workshop->arena;
    workshop->output = arena_printf(arena, "%s/output", workshop->scratch);
    workshop->errors = arena_printf(arena, "%s/errors", workshop->scratch);
    workshop->log = arena_printf(arena, "%s/log", workshop->scratch);
    workshop->database = basename(database);
    const char *const always[] = {".git",
                                  "__pycache__",
                                  FRESH_FOLDERS,
                                  basename(workshop->scratch),
                                  workshop->database,
                                  arena_printf(arena, "%s-*", workshop->database)};
    for (size_t i = 0; i < COUNT_OF(always) + count; i++)
        VEC_PUSH(workshop->ignored, i < count ? harmless[i] : always[i - count]);
    VEC_PUSH(workshop->ignored, NULL);
    return copy_input(workshop, error);
}

void workshop_close(struct workshop *workshop)
{
    scratch_destroy(workshop->scratch);
    scratch_destroy(xstrdup(workshop->fresh));
    VEC_FREE(workshop->ignored);
    arena_free(&workshop->arena);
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
    if (workshop->watcher) {
        command.attend = watcher_attend;
        command.context = workshop->watcher;
        command.descriptor = workshop->watcher->descriptor;
    }
    struct kept_end end = keeper_run(&command);
    if (workshop->watcher)
        watcher_attend(workshop->watcher);
    return end;
}

struct kept_end workshop_measure(struct workshop *workshop, struct kept_command command)
{
    if (!workshop->sbatch || workshop_is_over(workshop))
        return workshop_run(workshop, command);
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
        if (workshop->watcher)
            watcher_attend(workshop->watcher);
    }
    struct kept_end end =
        job.state == BATCH_ENDED ? job.end : (struct kept_end){.status = 1, .timed_out = submitted};
    batch_free(&job);
    free(stem);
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
    return arena_printf(arena, "exit status %d%s%s", end->status, *line ? ": " : "", line);
}

static const char *run_step(struct workshop *workshop, const char *what,
                            struct kept_command command, struct arena *arena)
{
    struct kept_end end = workshop_run(workshop, command);
    if (!end.status && !end.timed_out)
        return NULL;
    return arena_printf(arena, "%s: %s", what, workshop_failure(&end, workshop->log, NULL, arena));
}

const char *workshop_script(struct workshop *workshop, const char *what, const char *script,
                            struct kept_command command, struct arena *arena)
{
    command.words = (const char *const[]){"sh", "-c", script, NULL};
    return run_step(workshop, what, command, arena);
}

static bool is_copied(const struct workshop *workshop, const char *name)
{
    size_t length = strlen(workshop->database);
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, ".git") != 0 &&
           fnmatch(FRESH_FOLDERS, name, 0) != 0 && strcmp(name, basename(workshop->scratch)) != 0 &&
           !(strncmp(name, workshop->database, length) == 0 && strchr("-", name[length]));
}

const char *workshop_refresh(struct workshop *workshop, struct arena *arena)
{
    scratch_destroy(xstrdup(workshop->fresh));
    DIR *folder = mkdir(workshop->fresh, 0777) == 0 ? opendir(".") : NULL;
    if (!folder)
        return arena_printf(arena, "cannot make %s: %s", workshop->fresh, strerror(errno));
    const char *const start[] = {"cp", "-a", "--reflink=auto", "-t", workshop->fresh, "--"};
    word_list words = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        VEC_PUSH(words, start[i]);
    for (struct dirent *entry; (entry = readdir(folder));)
        if (is_copied(workshop, entry->d_name))
            VEC_PUSH(words, arena_strdup(arena, entry->d_name));
    closedir(folder);
    bool empty = words.count == COUNT_OF(start);
    VEC_PUSH(words, NULL);
    const char *failure = empty ? NULL
                                : run_step(workshop, "copying the folder",
                                           (struct kept_command){.words = words.items}, arena);
    VEC_FREE(words);
    return failure;
}
