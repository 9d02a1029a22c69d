#include "report/centre.h"

#include "report/names.h"
#include "report/words.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { COLUMN = 14, MOST_JOBS = 10, MOST_STANDINGS = 5, MOST_PROBLEMS = 3, MOST_PARTNERS = 3 };

struct text {
    struct words words;
    struct page page;
    bool cut; /* something was left out */
};

#define ROW(text, label, ...) page_row(&(text)->page, label, COLUMN, __VA_ARGS__)

static size_t shown(struct text *text, size_t count, size_t most)
{
    bool fits = text->words.options->all || count <= most;
    text->cut |= !fits;
    return fits ? count : most;
}

const char *centre_hours(struct words *words, double seconds)
{
    double number = HOURS(seconds);
    int decimals = number > 0 ? (int)fmin(fmax(1 - floor(log10(number)), 0), 5) : 0;
    return words_format(words, "%.*f", decimals, number);
}

const char *centre_job_title(struct words *words, const struct db_job *job)
{
    return job->job   ? words_format(words, "job" TIE "%s", job->job)
           : job->run ? words_format(words, "run" TIE "%" PRId64, job->run)
                      : words_format(words, "the job of %s", words_moment(words, job->started));
}

const char *centre_unexplained(struct words *words, const struct db_job *job)
{
    return job->unexplained_place
               ? words_format(words, "Not explained: %s, above all %s; `sounder search` tells more",
                              words_percent(words, job->unexplained), job->unexplained_place)
               : NULL;
}

static void begin_section(struct text *text, const char *title)
{
    page_gap(&text->page);
    page_line(&text->page, "%s", title);
}

static const char *problem_text(struct text *text, const struct db_job_problem *problem)
{
    return words_format(&text->words, "%s%s%s%s%s", problem->property, problem->place ? " at " : "",
                        problem->place ? problem->place : "", problem->advice ? ": " : "",
                        problem->advice ? problem->advice : "");
}

static void write_job(struct text *text, const struct db_job *job)
{
    struct words *words = &text->words;
    char *line = xprintf("%s of %s: %s, %s on %s for %s", centre_job_title(&text->words, job),
                         job->user, job->program ? names_last_part(job->program) : "unknown",
                         words_count(words, (size_t)job->cpus, "CPU"),
                         words_count(words, (size_t)job->nodes, "node"),
                         words_time(words, job->ended - job->started));
    if (job->account || job->partition)
        xappend(&line, " (%s%s%s)", job->account ? job->account : "",
                job->account && job->partition ? ", " : "", job->partition ? job->partition : "");
    if (strcmp(job->state, "complete") != 0)
        xappend(&line, "; %s", job->state);
    if (job->ipc > 0)
        xappend(&line, "; IPC" TIE "%.2f", job->ipc);
    ROW(text,
        isnan(job->wasted_seconds)
            ? "  not judged"
            : words_format(words, "  %s", centre_hours(&text->words, job->wasted_seconds)),
        "%s", line);
    free(line);
    for (size_t i = 0; i < shown(text, job->problem_count, MOST_PROBLEMS); i++)
        ROW(text, "", "%s", problem_text(text, &job->problems[i]));
    if (job->unexplained_place)
        ROW(text, "", "%s", centre_unexplained(words, job));
    if (job->note)
        ROW(text, "", "%s", job->note);
}

static void write_standing(struct text *text, const struct standing *standing, bool is_user)
{
    struct words *words = &text->words;
    char *line =
        xprintf("%s: %s, %s core-hours", standing->name, words_count(words, standing->jobs, "job"),
                centre_hours(&text->words, standing->core_seconds));
    if (standing->unjudged)
        xappend(&line, ", %zu not judged", standing->unjudged);
    if (standing->timed_out)
        xappend(&line, ", %zu at the time limit", standing->timed_out);
    if (standing->efficiency > 0)
        xappend(&line, ", parallel efficiency %s", words_percent(words, standing->efficiency));
    if (standing->ipc > 0)
        xappend(&line, ", IPC" TIE "%.2f", standing->ipc);
    for (size_t i = 0; i < shown(text, standing->partners.entries.count, MOST_PARTNERS); i++) {
        const struct standing *partner = standing->partners.entries.items[i].value;
        xappend(&line, "%s%s" TIE "%s",
                i         ? ", "
                : is_user ? "; runs "
                          : "; run by ",
                names_last_part(partner->name),
                words_percent(words, partner->core_seconds / standing->core_seconds));
    }
    ROW(text, words_format(words, "  %s", centre_hours(&text->words, standing->wasted_seconds)),
        "%s", line);
    free(line);
    for (size_t i = 0; i < shown(text, standing->habits.entries.count, is_user ? MOST_PROBLEMS : 1);
         i++) {
        const struct habit *habit = standing->habits.entries.items[i].value;
        const char *cost =
            habit->seconds > 0
                ? words_format(words, ", %s core-hours", centre_hours(&text->words, habit->seconds))
                : "";
        const char *advice =
            (i && !words->options->all) || !habit->worst->advice
                ? ""
                : words_format(words, "; in %s, %s", centre_job_title(&text->words, habit->job),
                               habit->worst->advice);
        ROW(text, "", "%s in %s%s%s", habit->worst->property,
            words_count(words, habit->jobs, "job"), cost, advice);
    }
}

static void write_standings(struct text *text, const char *title, const struct table *standings,
                            bool are_users)
{
    begin_section(text, title);
    for (size_t i = 0; i < shown(text, standings->entries.count, MOST_STANDINGS); i++)
        write_standing(text, standings->entries.items[i].value, are_users);
}

static void write_heading(struct text *text, const struct ranking *ranking)
{
    struct words *words = &text->words;
    const struct standing *all = &ranking->all;
    double first = INFINITY, last = -INFINITY;
    VEC_EACH (job, ranking->jobs) {
        first = fmin(first, (*job)->ended);
        last = fmax(last, (*job)->ended);
    }
    page_line(&text->page, "%s of %s ended from %s to %s.", words_count(words, all->jobs, "job"),
              words_count(words, ranking->users.entries.count, "user"), words_moment(words, first),
              words_moment(words, last));
    page_line(&text->page, "Of %s core-hours, %s (%s) were wasted%s.",
              centre_hours(&text->words, all->core_seconds),
              centre_hours(&text->words, all->wasted_seconds),
              words_percent(words, all->wasted_seconds / all->core_seconds),
              all->unjudged
                  ? words_format(words, "; %s not judged", words_count(words, all->unjudged, "job"))
                  : "");
}

void report_centre(FILE *out, const struct ranking *ranking, const struct report_options *options)
{
    struct text text = {.words.options = options, .page.out = out};
    if (!ranking->jobs.count) {
        page_line(&text.page, "No job that was watched fits the period and the filters.");
        return;
    }
    write_heading(&text, ranking);
    begin_section(&text, "Jobs, by wasted core-hours");
    for (size_t i = 0; i < shown(&text, ranking->jobs.count, MOST_JOBS); i++)
        write_job(&text, ranking->jobs.items[i]);
    write_standings(&text, "Users", &ranking->users, true);
    write_standings(&text, "Programs", &ranking->programs, false);
    if (ranking->searchable.count)
        begin_section(&text,
                      "Worth a `sounder search`, by core-hours in MPI, waits and idle threads");
    for (size_t i = 0; i < shown(&text, ranking->searchable.count, MOST_STANDINGS); i++) {
        const struct standing *program = ranking->searchable.items[i];
        ROW(&text,
            words_format(&text.words, "  %s",
                         centre_hours(&text.words, program->searchable_seconds)),
            "%s, as in %s of %s", program->name, centre_job_title(&text.words, program->searchable),
            program->searchable->user);
    }
    if (text.cut)
        begin_section(&text, "--all shows the rest, and --user or --job one's own.");
    arena_free(&text.words.arena);
}
