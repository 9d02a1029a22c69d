#include "engine/jobs.h"

#include "engine/allocation.h"
#include "engine/nodes.h"

#include <pwd.h>
#include <unistd.h>

#define EFFICIENCY "parallel_efficiency"

bool jobs_reads_figure(const struct asl_figure *figure)
{
    return strcmp(figure->section, "job") == 0 || strcmp(figure->name, EFFICIENCY) == 0 ||
           strcmp(figure->section, SECTION_VERDICT) == 0 ||
           strcmp(figure->section, SECTION_UNEXPLAINED) == 0;
}

static double figure_named(const figure_list *figures, const char *name)
{
    VEC_EACH (figure, *figures)
        if (strcmp(figure->name, name) == 0)
            return figure->value;
    return NAN;
}

static const char *place_of(const struct place *place, struct arena *arena)
{
    if (!place || place->label)
        return place ? arena_strdup(arena, place->label) : NULL;
    const struct frame *frame = &place->whole->frame;
    if (!frame->function && !frame->binary.path)
        return arena_strdup(arena, place->call);
    return arena_printf(arena, "%s%s%s", place->call ? place->call : "", place->call ? " in " : "",
                        frame_text(frame, arena));
}

/* Those that cost no time come last. */
static int compare_problems(const void *left, const void *right)
{
    double a = fmax(((const struct db_job_problem *)left)->seconds, -1);
    double b = fmax(((const struct db_job_problem *)right)->seconds, -1);
    return (a < b) - (a > b);
}

/* Diagnoses may overlap, so the waste is the largest within the core time, and the largest outside
 * it. */
static void find_problems(struct appraisal *appraisal, struct db_job *job, struct arena *arena)
{
    const struct hypotheses *hypotheses = &appraisal->hypotheses;
    VEC(struct db_job_problem) problems = {0};
    double largest[2] = {0};
    for (size_t i = 0; i < hypotheses->current.count;) {
        int index = hypotheses->current.items[i]->property;
        const struct asl_property *property = &hypotheses->program->properties[index];
        const struct hypothesis *worst = NULL;
        double severity = 0;
        for (; i < hypotheses->current.count && hypotheses->current.items[i]->property == index;
             i++) {
            const struct hypothesis *hypothesis = hypotheses->current.items[i];
            severity += hypothesis->status == STATUS_HOLDS ? hypothesis->severity : 0;
            if (hypothesis->listed && (!worst || hypothesis->severity > worst->severity))
                worst = hypothesis;
        }
        if (!worst || property->observation)
            continue;
        double seconds = severity * appraisal->model->core_time;
        bool outside = property->family && strcasecmp(property->family, FAMILY_ALLOCATION) == 0;
        largest[outside] = fmax(largest[outside], seconds);
        VEC_PUSH(problems, (struct db_job_problem){property->name, place_of(worst->shown, arena),
                                                   arena_strdup(arena, worst->advice), seconds});
    }
    VEC_SORT(problems, compare_problems);
    job->problems = arena_copy(arena, problems.items, problems.count * sizeof *problems.items);
    job->problem_count = problems.count;
    job->wasted_seconds = fmin(largest[0] + largest[1], job->cpus * appraisal->model->wall_time);
    VEC_FREE(problems);
}

static void give_verdict(const figure_list *figures, struct db_job *job, struct arena *arena)
{
    const struct figure *largest = NULL;
    VEC_EACH (figure, *figures)
        if (strcmp(figure->section, SECTION_UNEXPLAINED) == 0 &&
            figure->value > (largest ? largest->value : 0))
            largest = figure;
    double limit = figure_named(figures, FIGURE_SOUND_LIMIT);
    job->unexplained = figure_named(figures, FIGURE_UNEXPLAINED);
    job->verdict =
        db_verdict_name(db_verdict(job->problem_count, job->note, job->unexplained, limit));
    if (!largest || !(job->unexplained > limit))
        return;
    const char *place = place_of(largest->place, arena);
    job->unexplained_place =
        arena_printf(arena, "%s%s%s", largest->title, place ? ", at " : "", place ? place : "");
}

static const char *main_program(const struct model *model)
{
    const struct process *main = NULL;
    double most = -1;
    VEC_EACH (step, model->steps) {
        VEC_EACH (rank, (*step)->ranks) {
            const struct process *process = (*rank)->process;
            double weight = (*step)->world ? (*step)->core_time : process->facts.cpu_seconds;
            main = weight > most ? process : main;
            most = fmax(most, weight);
        }
    }
    return main ? main->facts.program : NULL;
}

struct db_job jobs_judge(struct appraisal *appraisal, const struct gaps *gaps,
                         const figure_list *figures, struct arena *arena)
{
    struct model *model = appraisal->model;
    const struct wire_job *facts = &appraisal->evidence.job;
    const struct allocation *allocation = allocation_of(model);
    double cpus = facts->cpus          ? allocation->cpus
                  : allocation->unseen ? model_cores(model)
                                       : allocation->used.cores;
    struct db_job job = {
        .account = arena_strdup(arena, facts->account),
        .partition = arena_strdup(arena, facts->partition),
        .cluster = arena_strdup(arena, facts->cluster),
        .job = arena_strdup(arena, facts->id),
        .name = arena_strdup(arena, facts->name),
        .program = arena_strdup(arena, main_program(model)),
        .state = allocation->timed_out ? "time limit"
                 : gaps->interrupted   ? "cut short"
                                       : "complete",
        .nodes =
            (int)fmin(fmax(facts->nodes ? allocation->nodes : nodes_count(model), 1), INT32_MAX),
        .cpus = (int)fmin(fmax(cpus, 1), INT32_MAX),
        .wasted_seconds = NAN,
        .searchable_seconds = NAN,
        .efficiency = NAN,
        .ipc = figure_named(figures, "job_ipc"),
        .flops = figure_named(figures, "job_flops"),
        .cache_miss_rate = figure_named(figures, "job_cache_miss_rate"),
        .note = arena_strdup(arena, facts->gpus ? "It has GPUs, whose work Sounder does not see."
                                    : allocation->unseen               ? allocation->unseen
                                    : gaps->blind && gaps->notes.count ? gaps->notes.items[0]
                                                                       : NULL)};
    if (!facts->gpus)
        find_problems(appraisal, &job, arena);
    give_verdict(figures, &job, arena);
    if (facts->gpus)
        return job;
    bool judged = !job.note || job.wasted_seconds > 0;
    job.wasted_seconds = judged ? job.wasted_seconds : NAN;
    job.searchable_seconds = figure_named(figures, "searchable_time");
    job.efficiency = judged ? figure_named(figures, EFFICIENCY) : NAN;
    return job;
}

const char *jobs_user(uint32_t user, struct arena *arena)
{
    const struct passwd *entry = getpwuid(user);
    return entry ? arena_strdup(arena, entry->pw_name) : arena_printf(arena, "%u", user);
}

int jobs_store_watched(struct appraisal *appraisal, const struct gaps *gaps,
                       const figure_list *figures, const struct db_run *run, struct db *db,
                       struct error *error)
{
    struct arena *arena = &appraisal->model->arena;
    struct db_job job = jobs_judge(appraisal, gaps, figures, arena);
    job.run = run->id;
    job.user = jobs_user(geteuid(), arena);
    job.program = job.program ? job.program : run->command[0];
    job.started = run->started;
    job.ended = run->started + run->wall_seconds;
    job.spooled.settled = true;
    return db_put_jobs(db, &job, 1, error);
}
