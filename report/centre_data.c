/* The rankings as JSON and CSV. */
#include "report/centre.h"

#include "report/document.h"
#include "report/markup.h"

#include <math.h>
#include <time.h>

#define set json_object_set_new
#define append json_array_append_new

enum { MOST_JOBS = 1000, MOST_PARTNERS = 20 };

static json_t *hours(double seconds)
{
    return document_real(HOURS(seconds));
}

static void set_main(json_t *object, const struct db_job_problem *problem)
{
    set(object, "problem", document_text(problem ? problem->property : NULL));
    set(object, "advice", document_text(problem ? problem->advice : NULL));
}

static json_t *problem_object(const struct db_job_problem *problem, double seconds)
{
    return json_pack("{sosososo}", "property", document_text(problem->property), "where",
                     document_text(problem->place), "core_hours", hours(seconds), "advice",
                     document_text(problem->advice));
}

static const struct db_job_problem *main_problem(const struct db_job *job)
{
    return job->problem_count ? job->problems : NULL;
}

static const struct db_job_problem *main_habit(const struct standing *standing)
{
    const struct table_entry *first = standing->habits.entries.items;
    return first ? ((const struct habit *)first->value)->worst : NULL;
}

static json_t *job_object(const struct db_job *job)
{
    json_t *object = json_object();
    set(object, "job", document_text(job->job));
    set(object, "run", job->run ? json_integer(job->run) : json_null());
    set(object, "name", document_text(job->name));
    set(object, "user", document_text(job->user));
    set(object, "account", document_text(job->account));
    set(object, "partition", document_text(job->partition));
    set(object, "cluster", document_text(job->cluster));
    set(object, "program", document_text(job->program));
    set(object, "started", document_moment(job->started));
    set(object, "wall_seconds", document_real(job->ended - job->started));
    set(object, "state", document_text(job->state));
    set(object, "nodes", json_integer(job->nodes));
    set(object, "cpus", json_integer(job->cpus));
    set(object, "core_hours", hours(db_job_core_seconds(job)));
    set(object, "wasted_core_hours", hours(job->wasted_seconds));
    set(object, "judged", json_boolean(!isnan(job->wasted_seconds)));
    set(object, "note", document_text(job->note));
    set(object, "verdict",
        json_pack("{soso}", "kind", document_text(job->verdict), "unexplained",
                  document_real(job->unexplained)));
    set(object, "parallel_efficiency", document_real(job->efficiency));
    set(object, "ipc", document_real(job->ipc));
    set(object, "flops", document_real(job->flops));
    set(object, "cache_miss_rate", document_real(job->cache_miss_rate));
    set_main(object, main_problem(job));
    json_t *problems = document_section(object, "problems", json_array());
    for (size_t i = 0; i < job->problem_count; i++)
        append(problems, problem_object(&job->problems[i], job->problems[i].seconds));
    return object;
}

static json_t *share_object(const struct standing *standing, const char *kind)
{
    return json_pack("{sosIso}", kind, document_text(standing->name), "jobs",
                     (json_int_t)standing->jobs, "core_hours", hours(standing->core_seconds));
}

static json_t *standing_object(const struct standing *standing, bool is_user)
{
    json_t *object = share_object(standing, is_user ? "user" : "program");
    set(object, "wasted_core_hours", hours(standing->wasted_seconds));
    set(object, "not_judged", json_integer((json_int_t)standing->unjudged));
    set(object, "at_time_limit", json_integer((json_int_t)standing->timed_out));
    set(object, "parallel_efficiency", document_real(standing->efficiency));
    set(object, "ipc", document_real(standing->ipc));
    set(object, "flops", document_real(standing->flops));
    set_main(object, main_habit(standing));
    json_t *problems = document_section(object, "problems", json_array());
    TABLE_EACH (const struct habit, habit, standing->habits) {
        json_t *problem =
            problem_object(habit->worst, isnan(habit->worst->seconds) ? NAN : habit->seconds);
        set(problem, "jobs", json_integer((json_int_t)habit->jobs));
        append(problems, problem);
    }
    json_t *partners = document_section(object, is_user ? "programs" : "users", json_array());
    for (size_t i = 0; i < standing->partners.entries.count && i < MOST_PARTNERS; i++)
        append(partners, share_object(standing->partners.entries.items[i].value,
                                      is_user ? "program" : "user"));
    return object;
}

void report_centre_json(FILE *out, const struct ranking *ranking,
                        const struct report_options *options)
{
    json_t *document = document_create();
    set(document, "since", document_moment(ranking->source->filter.since));
    set(document, "until", document_moment(ranking->source->filter.until));
    set(document, "job_count", json_integer((json_int_t)ranking->all.jobs));
    set(document, "core_hours", hours(ranking->all.core_seconds));
    set(document, "wasted_core_hours", hours(ranking->all.wasted_seconds));
    json_t *jobs = document_section(document, "jobs", json_array());
    json_t *users = document_section(document, "users", json_array());
    json_t *programs = document_section(document, "programs", json_array());
    json_t *searchable = document_section(document, "worth_a_search", json_array());
    for (size_t i = 0; i < ranking->jobs.count && (options->all || i < MOST_JOBS); i++)
        append(jobs, job_object(ranking->jobs.items[i]));
    TABLE_EACH (const struct standing, user, ranking->users)
        append(users, standing_object(user, true));
    TABLE_EACH (const struct standing, program, ranking->programs)
        append(programs, standing_object(program, false));
    VEC_EACH (program, ranking->searchable)
        append(searchable, json_pack("{sosososo}", "program", document_text((*program)->name),
                                     "core_hours", hours((*program)->searchable_seconds), "job",
                                     document_text((*program)->searchable->job), "user",
                                     document_text((*program)->searchable->user)));
    document_write(out, document);
}

/* A user's or a program's line has a job with only that name. */
static void write_line(FILE *out, const char *kind, const struct db_job *job,
                       const double figures[3], const struct db_job_problem *problem)
{
    char started[32] = "";
    struct tm parts;
    if (job->state && fabs(job->started) < 1e15 &&
        gmtime_r(&(time_t){(time_t)job->started}, &parts))
        strftime(started, sizeof started, "%FT%TZ", &parts);
    const char *const texts[] = {job->job,     job->user, job->account, job->partition,
                                 job->program, started,   job->state};
    fputs(kind, out);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        markup_csv_text(out, texts[i]);
    markup_csv_number(out, figures[0]);
    markup_csv_number(out, HOURS(figures[1]));
    markup_csv_number(out, HOURS(figures[2]));
    markup_csv_text(out, problem ? problem->property : NULL);
    markup_csv_text(out, problem ? problem->advice : NULL);
    markup_csv_text(out, job->note);
    fputs("\r\n", out);
}

static void write_standing(FILE *out, const char *kind, struct db_job name,
                           const struct standing *standing)
{
    write_line(out, kind, &name,
               (double[]){(double)standing->jobs, standing->core_seconds, standing->wasted_seconds},
               main_habit(standing));
}

void report_centre_csv(FILE *out, const struct ranking *ranking,
                       const struct report_options *options)
{
    (void)options;
    fputs("kind,job,user,account,partition,program,started,state,jobs,core_hours,wasted_core_hours,"
          "problem,advice,note\r\n",
          out);
    VEC_EACH (job, ranking->jobs)
        write_line(out, "job", *job,
                   (double[]){1, db_job_core_seconds(*job), (*job)->wasted_seconds},
                   main_problem(*job));
    TABLE_EACH (const struct standing, user, ranking->users)
        write_standing(out, "user", (struct db_job){.user = user->name}, user);
    TABLE_EACH (const struct standing, program, ranking->programs)
        write_standing(out, "program", (struct db_job){.program = program->name}, program);
}
