/* A centre's page: the rankings, and a profile of each user. */
#include "report/html/html.h"

#include "base/embed.h"
#include "report/centre.h"
#include "report/names.h"

#include <math.h>

EMBED(html_centre_page, "report/html/centre.html");

enum { MOST_JOBS = 50, MOST_STANDINGS = 50, MOST_PARTS = 5 };

static size_t shown(const struct words *words, size_t count, size_t most)
{
    return words->options->all || count < most ? count : most;
}

static void add_job(json_t *page, struct words *words, const struct db_job *job, double longest)
{
    double seconds = db_job_core_seconds(job);
    json_t *row = html_add(
        page, "jobs",
        HTML("name", centre_job_title(words, job), "user", job->user, "program",
             names_last_part(job->program), "state", job->state, "note", job->note, "unexplained",
             centre_unexplained(words, job), "size",
             words_format(words, "%s for %s", words_count(words, (size_t)job->cpus, "CPU"),
                          words_time(words, job->ended - job->started)),
             "wasted",
             isnan(job->wasted_seconds) ? "not judged" : centre_hours(words, job->wasted_seconds),
             "hours", centre_hours(words, seconds), "width",
             html_width(words, job->wasted_seconds / longest)));
    for (size_t i = 0; i < shown(words, job->problem_count, 2); i++)
        html_add(row, "problems",
                 HTML("property", job->problems[i].property, "place", job->problems[i].place,
                      "advice", job->problems[i].advice));
}

static json_t *standing_of(struct words *words, const struct standing *standing, double longest)
{
    json_t *object =
        HTML("name", standing->name, "jobs", words_count(words, standing->jobs, "job"), "hours",
             centre_hours(words, standing->core_seconds), "wasted",
             centre_hours(words, standing->wasted_seconds), "width",
             html_width(words, standing->wasted_seconds / longest), "efficiency",
             standing->efficiency > 0 ? words_percent(words, standing->efficiency) : NULL, "ipc",
             standing->ipc > 0 ? words_format(words, "%.2f", standing->ipc) : NULL, "timed_out",
             standing->timed_out ? html_id(words, (int64_t)standing->timed_out) : NULL, "unjudged",
             standing->unjudged ? html_id(words, (int64_t)standing->unjudged) : NULL);
    for (size_t i = 0; i < shown(words, standing->habits.entries.count, MOST_PARTS); i++) {
        const struct habit *habit = standing->habits.entries.items[i].value;
        html_add(object, "habits",
                 HTML("property", habit->worst->property, "jobs",
                      words_count(words, habit->jobs, "job"), "hours",
                      habit->seconds > 0 ? centre_hours(words, habit->seconds) : NULL, "job",
                      centre_job_title(words, habit->job), "advice", habit->worst->advice));
        if (!i)
            html_set(object, "problem", habit->worst->property);
    }
    for (size_t i = 0; i < shown(words, standing->partners.entries.count, MOST_PARTS); i++) {
        const struct standing *partner = standing->partners.entries.items[i].value;
        html_add(object, "partners",
                 HTML("name", names_last_part(partner->name), "share",
                      words_percent(words, partner->core_seconds / standing->core_seconds)));
    }
    return object;
}

static void add_standings(json_t *page, struct words *words, const char *heading, const char *kind,
                          const struct table *standings)
{
    json_t *list = html_add(page, "rankings", HTML("heading", heading, "kind", kind));
    for (size_t i = 0; i < shown(words, standings->entries.count, MOST_STANDINGS); i++)
        html_add(list, "standings",
                 standing_of(
                     words, standings->entries.items[i].value,
                     ((const struct standing *)standings->entries.items->value)->wasted_seconds));
}

void html_centre(FILE *out, const struct ranking *ranking, const struct report_options *options)
{
    struct words words = {.options = options};
    const struct standing *all = &ranking->all;
    json_t *page = HTML("title", "Sounder centre", "verdict",
                        "No job that was watched fits the period and the filters.");
    double first = INFINITY, last = -INFINITY;
    VEC_EACH (job, ranking->jobs) {
        first = fmin(first, (*job)->ended);
        last = fmax(last, (*job)->ended);
    }
    for (size_t i = 0; i < shown(&words, ranking->jobs.count, MOST_JOBS); i++)
        add_job(page, &words, ranking->jobs.items[i], ranking->jobs.items[0]->wasted_seconds);
    if (ranking->jobs.count) {
        html_set(page, "verdict",
                 words_format(&words, "%s of %s core-hours were wasted, which is %s.",
                              centre_hours(&words, all->wasted_seconds),
                              centre_hours(&words, all->core_seconds),
                              words_percent(&words, all->wasted_seconds / all->core_seconds)));
        html_set(page, "period",
                 words_format(&words, "%s of %s that ended from %s to %s; %zu not judged",
                              words_count(&words, all->jobs, "job"),
                              words_count(&words, ranking->users.entries.count, "user"),
                              words_moment(&words, first), words_moment(&words, last),
                              all->unjudged));
        add_standings(page, &words, "Users", "users", &ranking->users);
        add_standings(page, &words, "Programs", "programs", &ranking->programs);
    }
    for (size_t i = 0; i < shown(&words, ranking->searchable.count, MOST_PARTS); i++) {
        const struct standing *program = ranking->searchable.items[i];
        html_add(page, "searchable",
                 HTML("name", program->name, "hours",
                      centre_hours(&words, program->searchable_seconds), "job",
                      centre_job_title(&words, program->searchable), "user",
                      program->searchable->user));
    }
    html_write(out, html_centre_page, page);
    arena_free(&words.arena);
}
