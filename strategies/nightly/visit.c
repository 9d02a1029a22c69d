#include "strategies/nightly/visit.h"

#include "base/clock.h"
#include "base/embed.h"
#include "base/units.h"
#include "strategies/child.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

EMBED(visit_script, "strategies/nightly/visit.sh");

/* Here, an application that hangs must not stop the rest. */
static const double LOCAL_LIMIT = 3600, GRACE = 5;
static const double JOB_SLACK = 60; /* for Slurm's own limit, which should come after ours */

static const char *file_of(struct visit *visit, const char *suffix)
{
    return arena_printf(&visit->arena, "%s.%s", visit->stem, suffix);
}

static const char *run_file(struct visit *visit, long run, const char *suffix)
{
    return arena_printf(&visit->arena, "%s.%ld.%s", visit->stem, run, suffix);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* The limit is for the runs of an ordinary night, and grows with the reruns. */
static double limit_of(const struct visit *visit)
{
    const struct application *application = visit->application;
    double limit = application->time_limit ? application->time_limit
                   : visit->slurm          ? INFINITY
                                           : LOCAL_LIMIT;
    return limit * fmax((double)visit->runs / fmax((double)application->repeats, 1), 1);
}

void visit_start(struct visit *visit)
{
    const struct application *application = visit->application;
    struct arena *arena = &visit->arena;
    const char *const start[] = {"bash",
                                 "-c",
                                 visit_script,
                                 "sounder-nightly",
                                 visit->stem,
                                 arena_printf(arena, "%zu", visit->runs),
                                 or_empty(application->modules),
                                 visit->builds ? or_empty(application->build) : "",
                                 or_empty(application->prepare),
                                 or_empty(application->validate),
                                 application->command};
    VEC(const char *) words = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        VEC_PUSH(words, start[i]);
    for (const char *const *word = visit->searcher; *word; word++)
        VEC_PUSH(words, *word);
    VEC_PUSH(words, NULL);
    struct kept_command command = {.words = words.items,
                                   .folder = visit->folder,
                                   .output = file_of(visit, "shell"),
                                   .errors = file_of(visit, "shell"),
                                   .limit = limit_of(visit),
                                   .grace = GRACE};
    struct error error;
    if (!visit->slurm) {
        command.limit = fmin(command.limit, visit->deadline - clock_now());
        visit->end = keeper_run(&command);
    } else if (batch_submit(&visit->job, &command, application->name,
                            isfinite(command.limit)
                                ? arena_printf(arena, "--time=%.0f\n%s",
                                               ceil((command.limit + JOB_SLACK) / 60), visit->slurm)
                                : visit->slurm,
                            visit->stem, &error) < 0) {
        visit->refusal = arena_strdup(arena, error.text);
    }
    VEC_FREE(words);
}

bool visit_has_ended(struct visit *visit)
{
    if (!visit->job.id)
        return true;
    batch_poll(&visit->job);
    visit->end = visit->job.end;
    return visit->job.state == BATCH_ENDED;
}

static const char *complaint_in(struct visit *visit, const char *path)
{
    return transcript_complaint(path, &visit->arena);
}

static const char *failure_of(struct visit *visit)
{
    char stage[32] = "";
    FILE *file = fopen(file_of(visit, "stage"), "re");
    if (file) {
        stage[fgets(stage, sizeof stage, file) ? strcspn(stage, "\n") : 0] = '\0';
        fclose(file);
    }
    long run = strtol(stage, NULL, 10);
    const char *step = run || !*stage ? "" : arena_printf(&visit->arena, "%s: ", stage);
    if (visit->end.timed_out)
        return arena_printf(&visit->arena, "%sno end within its time limit of %s", step,
                            units_time(limit_of(visit)).text);
    const char *line = complaint_in(visit, file_of(visit, "shell"));
    if (visit->job.id && strncmp(line, "job ", strlen("job ")) == 0)
        return arena_printf(&visit->arena, "%s%s", step, line);
    const char *own =
        complaint_in(visit, run ? run_file(visit, run, "err") : file_of(visit, "step"));
    own = *own || !run ? own : complaint_in(visit, run_file(visit, run, "out"));
    line = *own ? own : line;
    return arena_printf(&visit->arena, "%sexit status %d%s%s", step, visit->end.status,
                        *line ? ": " : "", line);
}

const char *visit_harvest(struct visit *visit, measurement_list *measurements)
{
    if (visit->refusal || visit->end.status || visit->end.timed_out)
        return visit->refusal ? visit->refusal : failure_of(visit);
    const struct transcript_pattern *figure = visit->application->figure;
    for (long run = 1; run <= (long)visit->runs; run++) {
        struct child_search search = child_read(run_file(visit, run, "json"));
        if (!search.run)
            return arena_printf(&visit->arena, "it ran, but was not measured: %s",
                                complaint_in(visit, run_file(visit, run, "err")));
        double value =
            figure ? transcript_figure(figure, run_file(visit, run, "out")) : search.wall_seconds;
        value =
            figure && isnan(value) ? transcript_figure(figure, run_file(visit, run, "err")) : value;
        if (!(value > 0 && isfinite(value)))
            return isnan(value) ? "its output does not have the figure"
                                : "its figure is not a positive number";
        VEC_PUSH(*measurements, (struct measurement){search.run, value});
    }
    return NULL;
}

void visit_free(struct visit *visit)
{
    batch_free(&visit->job);
    arena_free(&visit->arena);
    *visit = (struct visit){0};
}
