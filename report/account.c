#include "report/account.h"

#include "report/summary.h"

#include <math.h>
#include <string.h>

/* An unexplained place comes before the problems if it is so many times the largest. */
static const double LEADING_RATIO = 4;

static int compare_shares(const void *left, const void *right)
{
    const struct db_figure *a = *(const struct db_figure *const *)left,
                           *b = *(const struct db_figure *const *)right;
    return a->value != b->value ? (a->value < b->value) - (a->value > b->value) : (a > b) - (a < b);
}

struct account account_of(struct db_snapshot *snapshot)
{
    bool problems = false, measured = summary_is_measured(snapshot);
    double worst = 0;
    VEC_EACH (finding, snapshot->findings) {
        problems |= !finding->observation;
        worst = finding->observation ? worst : fmax(worst, finding->severity);
    }
    VEC_EACH (total, snapshot->totals)
        problems |= summary_is_scattered(snapshot, total);
    double limit = db_find_figure(snapshot, SECTION_VERDICT, FIGURE_SOUND_LIMIT);
    struct account account = {
        .unexplained =
            measured ? db_find_figure(snapshot, SECTION_VERDICT, FIGURE_UNEXPLAINED) : NAN};
    account.large = account.unexplained > limit;
    account.kind = db_verdict(problems, snapshot->run.blind, account.unexplained, limit);
    VEC_EACH (figure, snapshot->figures)
        if (measured && strcmp(figure->section, SECTION_UNEXPLAINED) == 0 && figure->value > 0)
            VEC_PUSH(account.places, figure);
    VEC_SORT(account.places, compare_shares);
    account.leads = !problems || (account.large && worst > 0 && account.places.count &&
                                  account.places.items[0]->value > LEADING_RATIO * worst);
    return account;
}

const char *account_sentence(struct words *words, const struct account *account)
{
    const struct db_run *run = &words->snapshot->run;
    const char *scope = run->state == DB_RUNNING    ? " so far"
                        : run->state == DB_COMPLETE ? ""
                                                    : " in the part that ran";
    if (isnan(account->unexplained))
        return "No property holds, but the run has no account of its time, so there is no verdict.";
    const char *share = words_percent(words, account->unexplained);
    if (account->kind != VERDICT_SOUND)
        return words_format(words, "%s of the core time is not explained%s.", share, scope);
    return words_format(words, "No problem found%s: all but %s of the core time is near a limit.",
                        scope, share);
}

const char *account_place(struct words *words, const struct db_figure *figure)
{
    const char *title = figure->title ? figure->title : figure->name;
    if (!figure->place)
        return title;
    return words_format(
        words, "%s, at %s%s", title,
        words_place(words, db_find_place(words->snapshot, figure->place)),
        words->snapshot->run.steps > 1 ? words_format(words, ", step" TIE "%d", figure->step) : "");
}
