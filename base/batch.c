#include "base/batch.h"

#include "base/clock.h"
#include "base/embed.h"
#include "base/transcript.h"
#include "base/vec.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

EMBED(batch_body, "base/batch.sh");

/* Slurm is asked again after this share of the job's age, within so many seconds. */
static const double QUERY_SHARE = 0.2, SHORTEST_QUERY = 1, LONGEST_QUERY = 60;
static const double FILE_DELAY = 5; /* for which a network file system may hide a new file */
enum { NAP_US = 50000, TIMED_OUT = 124, NOT_FOUND = 127 };

static const char *file_of(struct batch_job *job, const char *suffix)
{
    return arena_printf(&job->arena, "%s.%s", job->stem, suffix);
}

/* The file's first line; NULL if there is no such file. */
static char *first_line(struct batch_job *job, const char *suffix)
{
    char line[256] = "", *path = xprintf("%s.%s", job->stem, suffix);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return NULL;
    size_t length = fgets(line, sizeof line, file) ? strcspn(line, "\n") : 0;
    fclose(file);
    return arena_printf(&job->arena, "%.*s", (int)length, line);
}

/* Runs one of Slurm's commands, which give up by themselves, even after a signal to us. */
static int call(struct batch_job *job, const char *const *words)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, file_of(job, "answer"),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, file_of(job, "complaint"),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child;
    int status = 0;
    bool started = posix_spawnp(&child, words[0], &files, NULL, (char *const *)words, environ) == 0;
    posix_spawn_file_actions_destroy(&files);
    if (started)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return !started ? NOT_FOUND : WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED;
}

/* The user's options come last, so they win. */
static int write_script(struct batch_job *job, const char *name, const char *options,
                        struct error *error)
{
    FILE *file = fopen(file_of(job, "sh"), "we");
    if (file) {
        fprintf(file, "#!/bin/bash\n#SBATCH --job-name=sounder-");
        for (const char *c = name; *c; c++)
            fputc(*c > ' ' && !strchr("#\"'\\", *c) ? *c : '_', file);
        for (char *rest = arena_strdup(&job->arena, options), *line;
             (line = strsep(&rest, "\n"));) {
            line += strspn(line, " \t");
            line += strncmp(line, "#SBATCH", strlen("#SBATCH")) == 0 ? strlen("#SBATCH") : 0;
            fprintf(file, "\n#SBATCH %s", line);
        }
        fprintf(file, "\n%s", strchr(batch_body, '\n'));
    }
    return file && fclose(file) == 0
               ? 0
               : error_set(error, "cannot write %s: %s", file_of(job, "sh"), strerror(errno));
}

int batch_submit(struct batch_job *job, const struct kept_command *command, const char *name,
                 const char *options, const char *stem, struct error *error)
{
    *job = (struct batch_job){.limit = command->limit, .submitted = clock_now()};
    struct arena *arena = &job->arena;
    job->stem = arena_strdup(arena, stem);
    job->errors = arena_strdup(arena, command->errors);
    job->next_query = job->submitted + SHORTEST_QUERY;
    unlink(file_of(job, "started"));
    unlink(file_of(job, "end"));
    if (write_script(job, name, options, error) < 0)
        return -1;
    char *log = NULL;
    for (const char *c = file_of(job, "log"); *c; c++)
        xappend(&log, *c == '%' ? "%%%c" : "%c", *c);
    const char *const start[] = {"sbatch",
                                 "--parsable",
                                 "--no-requeue",
                                 arena_printf(arena, "--output=%s", log),
                                 file_of(job, "sh"),
                                 stem,
                                 command->folder ? command->folder : ".",
                                 command->input ? command->input : "/dev/null",
                                 command->output,
                                 command->errors,
                                 arena_printf(arena, "%f", isfinite(job->limit) ? job->limit : 0),
                                 arena_printf(arena, "%f", command->grace)};
    free(log);
    VEC(const char *) words = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        VEC_PUSH(words, start[i]);
    for (size_t i = 0; command->variables && command->variables[i]; i++)
        VEC_PUSH(words, command->variables[i]);
    for (size_t i = 0; command->words[i]; i++)
        VEC_PUSH(words, command->words[i]);
    VEC_PUSH(words, NULL);
    int status = call(job, words.items);
    VEC_FREE(words);
    char *answer = first_line(job, "answer");
    if (status == NOT_FOUND)
        return error_set(error, "sbatch cannot be run; is Slurm installed here?");
    if (status || !answer || !*answer)
        return error_set(error, "%s", transcript_complaint(file_of(job, "complaint"), arena));
    job->id = strsep(&answer, ";");
    return 0;
}

static bool read_end(struct batch_job *job)
{
    char *rest = first_line(job, "end");
    if (!rest)
        return false;
    struct kept_end *end = &job->end;
    end->status = (int)strtol(rest, &rest, 10);
    end->seconds = strtod(rest, &rest);
    end->cpu_seconds = strtod(rest, &rest);
    end->cpu_seconds += strtod(rest, &rest);
    end->timed_out = end->status >= TIMED_OUT && end->seconds >= job->limit;
    return true;
}

/* A controller that does not answer says nothing of the job. */
static bool has_left_queue(struct batch_job *job)
{
    if (call(job,
             (const char *const[]){"squeue", "--noheader", "--format=%i", "--jobs", job->id, NULL}))
        return strstr(transcript_complaint(file_of(job, "complaint"), &job->arena),
                      "Invalid job id");
    const char *answer = first_line(job, "answer");
    return answer && !*answer;
}

static void blame_slurm(struct batch_job *job)
{
    const char *reason = transcript_complaint(file_of(job, "log"), &job->arena);
    FILE *errors = fopen(job->errors, "we");
    if (errors) {
        fprintf(
            errors, "job %s: %s\n", job->id,
            *reason ? reason
            : job->partition
                ? "Slurm has ended it"
                : "it was cancelled, or its node cannot write the folder that it was sent from");
        fclose(errors);
    }
    job->end = (struct kept_end){.status = 1};
}

void batch_poll(struct batch_job *job)
{
    double now = clock_now();
    if (job->state == BATCH_ENDED)
        return;
    if (now >= job->next_query) {
        job->missed = job->missed || !has_left_queue(job) ? job->missed : now;
        job->next_query =
            now + fmin(fmax(QUERY_SHARE * (now - job->submitted), SHORTEST_QUERY), LONGEST_QUERY);
        /* Opening the folder makes NFS look at it anew. */
        DIR *folder = opendir(dirname(arena_strdup(&job->arena, job->stem)));
        if (folder)
            closedir(folder);
    }
    bool ended = read_end(job), lost = job->missed && now > job->missed + FILE_DELAY;
    if (!job->partition || (ended && !*job->partition))
        job->partition = first_line(job, "started");
    if (!ended && lost)
        blame_slurm(job);
    job->state = ended || lost ? BATCH_ENDED : job->partition ? BATCH_RUNNING : BATCH_QUEUED;
}

void batch_free(struct batch_job *job)
{
    if (job->id && job->state != BATCH_ENDED)
        call(job, (const char *const[]){"scancel", job->id, NULL});
    arena_free(&job->arena);
    *job = (struct batch_job){0};
}

void batch_nap(void)
{
    usleep(NAP_US);
}
