#include "report/ranking.h"

#include "base/hash.h"

#include <math.h>
#include <string.h>

#define VALUE_OF(type, entry) ((const type *)((const struct table_entry *)(entry))->value)

static int descending(double a, double b)
{
    return (a < b) - (a > b);
}

/* Those that are not judged come last. */
static int compare_jobs(const void *left, const void *right)
{
    const struct db_job *a = *(const struct db_job *const *)left,
                        *b = *(const struct db_job *const *)right;
    int order = descending(fmax(a->wasted_seconds, -1), fmax(b->wasted_seconds, -1));
    order = order ? order : descending((double)a->problem_count, (double)b->problem_count);
    return order ? order : descending(db_job_core_seconds(a), db_job_core_seconds(b));
}

static int compare_standings(const void *left, const void *right)
{
    const struct standing *a = VALUE_OF(struct standing, left),
                          *b = VALUE_OF(struct standing, right);
    int order = descending(a->wasted_seconds, b->wasted_seconds);
    return order ? order : descending(a->core_seconds, b->core_seconds);
}

static int compare_habits(const void *left, const void *right)
{
    const struct habit *a = VALUE_OF(struct habit, left), *b = VALUE_OF(struct habit, right);
    int order = descending(a->seconds, b->seconds);
    return order ? order : descending((double)a->jobs, (double)b->jobs);
}

static int compare_searchable(const void *left, const void *right)
{
    return descending((*(const struct standing *const *)left)->searchable_seconds,
                      (*(const struct standing *const *)right)->searchable_seconds);
}

static struct standing *count_job(struct table *standings, const char *name,
                                  const struct db_job *job)
{
    struct standing *standing = table_ensure(standings, hash_text(0, name), sizeof *standing);
    standing->name = name;
    standing->jobs++;
    standing->core_seconds += db_job_core_seconds(job);
    return standing;
}

static void add_findings(struct standing *standing, const struct db_job *job)
{
    standing->unjudged += isnan(job->wasted_seconds) != 0;
    standing->timed_out += strcmp(job->state, "time limit") == 0;
    standing->wasted_seconds += fmax(job->wasted_seconds, 0);
    standing->searchable_seconds += fmax(job->searchable_seconds, 0);
    if (job->searchable_seconds >
        (standing->searchable ? standing->searchable->searchable_seconds : 0))
        standing->searchable = job;
    const double figures[] = {job->efficiency, job->ipc, job->flops};
    double *sums[] = {&standing->efficiency, &standing->ipc, &standing->flops};
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        *sums[i] += isnan(figures[i]) ? 0 : figures[i] * db_job_core_seconds(job);
        standing->weights[i] += isnan(figures[i]) ? 0 : db_job_core_seconds(job);
    }
    for (size_t i = 0; i < job->problem_count; i++) {
        const struct db_job_problem *problem = &job->problems[i];
        struct habit *habit =
            table_ensure(&standing->habits, hash_text(0, problem->property), sizeof *habit);
        if (!habit->worst || problem->seconds > habit->worst->seconds) {
            habit->worst = problem;
            habit->job = job;
        }
        habit->seconds += fmax(problem->seconds, 0);
        habit->jobs++;
    }
}

static void settle(struct standing *standing)
{
    standing->efficiency /= standing->weights[0];
    standing->ipc /= standing->weights[1];
    standing->flops /= standing->weights[2];
    VEC_SORT(standing->habits.entries, compare_habits);
    VEC_SORT(standing->partners.entries, compare_standings);
}

struct ranking ranking_of(const struct db_jobs *jobs)
{
    struct ranking ranking = {.source = jobs, .all.jobs = jobs->list.count};
    VEC_EACH (job, jobs->list) {
        const char *name = job->program ? job->program : "unknown";
        struct standing *user = count_job(&ranking.users, job->user, job);
        struct standing *program = count_job(&ranking.programs, name, job);
        count_job(&user->partners, name, job);
        count_job(&program->partners, job->user, job);
        add_findings(user, job);
        add_findings(program, job);
        add_findings(&ranking.all, job);
        ranking.all.core_seconds += db_job_core_seconds(job);
        VEC_PUSH(ranking.jobs, job);
    }
    settle(&ranking.all);
    TABLE_EACH (struct standing, user, ranking.users)
        settle(user);
    TABLE_EACH (struct standing, program, ranking.programs) {
        settle(program);
        if (program->searchable)
            VEC_PUSH(ranking.searchable, program);
    }
    VEC_SORT(ranking.jobs, compare_jobs);
    VEC_SORT(ranking.users.entries, compare_standings);
    VEC_SORT(ranking.programs.entries, compare_standings);
    VEC_SORT(ranking.searchable, compare_searchable);
    return ranking;
}

static void free_standings(struct table *standings)
{
    TABLE_EACH (struct standing, standing, *standings) {
        table_free_values(&standing->habits);
        table_free_values(&standing->partners);
    }
    table_free_values(standings);
}

void ranking_free(struct ranking *ranking)
{
    table_free_values(&ranking->all.habits);
    free_standings(&ranking->users);
    free_standings(&ranking->programs);
    VEC_FREE(ranking->jobs);
    VEC_FREE(ranking->searchable);
}
