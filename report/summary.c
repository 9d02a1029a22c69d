#include "report/summary.h"

#include <math.h>
#include <string.h>

enum { MOST_NAMES = 6 };

static const char *state_phrase(struct words *words, const struct db_run *run)
{
    const char *status =
        run->exit_status > 0 ? words_format(words, ", exit status %d", run->exit_status) : "";
    switch (run->state) {
    case DB_RUNNING:
        return "; still running, so these are the figures so far";
    case DB_INTERRUPTED:
        return words_format(words, "; cut short%s", status);
    case DB_KILLED:
        return "; cut short: the search was killed";
    default:
        return status;
    }
}

const char *summary_size(struct words *words)
{
    const struct db_run *run = &words->snapshot->run;
    char *size = xstrdup("");
    if (run->steps > 1)
        xappend(&size, "%d steps, ", run->steps);
    if (run->ranks > 0)
        xappend(&size, "%s, ", words_count(words, (size_t)run->ranks, "rank"));
    if (run->threads > 1)
        xappend(&size, "%d threads, ", run->threads);
    if (run->nodes > 1)
        xappend(&size, "%d nodes, ", run->nodes);
    xappend(&size, "%s wall time", words_time(words, run->wall_seconds));
    if (run->core_seconds > 0)
        xappend(&size, ", %s core time", words_time(words, run->core_seconds));
    if (run->source)
        xappend(&size, ", %s",
                words_count(words, (size_t)run->events,
                            strcmp(run->source, "perf") == 0 ? "sample" : "event"));
    const char *whole = words_format(words, "%s%s", size, state_phrase(words, run));
    free(size);
    return whole;
}

bool summary_is_measured(struct db_snapshot *snapshot)
{
    bool known = snapshot->findings.count > 0;
    VEC_EACH (total, snapshot->totals)
        known |= !isnan(total->seconds);
    return known && snapshot->run.core_seconds > 0;
}

const char *summary_warning(struct words *words)
{
    const struct db_run *run = &words->snapshot->run;
    if (summary_is_measured(words->snapshot))
        return run->blind
                   ? "Parts of the program were not measured, so this is not the whole picture."
                   : NULL;
    return run->state == DB_RUNNING ? "Nothing has been measured yet."
                                    : "Nothing was measured, so there is no verdict.";
}

/* Places where other properties say more do not count. */
bool summary_is_scattered(struct db_snapshot *snapshot, const struct db_total *total)
{
    double share = total->seconds / snapshot->run.core_seconds;
    VEC_EACH (finding, snapshot->findings)
        if (!strcmp(db_find_hypothesis(snapshot, finding->hypothesis)->property, total->property))
            return false;
    VEC_EACH (hypothesis, snapshot->hypotheses)
        if (!strcmp(hypothesis->property, total->property) &&
            !strcmp(hypothesis->status, "superseded"))
            share -= hypothesis->severity;
    return !total->observation && isfinite(share) && share > 0 && share >= snapshot->run.threshold;
}

static bool same_reason(const struct db_total *a, const struct db_total *b)
{
    return strcmp(a->not_measured, b->not_measured) == 0 && isnan(a->seconds) == isnan(b->seconds);
}

static int compare_gaps(const void *left, const void *right)
{
    const struct gap *a = left, *b = right;
    return a->count != b->count ? (a->count > b->count ? 1 : -1)
                                : (a->first > b->first) - (a->first < b->first);
}

gap_list summary_gaps(struct words *words)
{
    gap_list gaps = {0};
    VEC_EACH (total, words->snapshot->totals) {
        if (!total->not_measured)
            continue;
        size_t i = 0;
        while (i < gaps.count && !same_reason(gaps.items[i].first, total))
            i++;
        if (i == gaps.count)
            VEC_PUSH(gaps,
                     (struct gap){total, 1,
                                  isnan(total->seconds) ? "Not measured:" : "Partly measured:",
                                  total->property});
        else if (++gaps.items[i].count <= MOST_NAMES || words->options->all)
            gaps.items[i].properties =
                words_format(words, "%s, %s", gaps.items[i].properties, total->property);
    }
    VEC_EACH (gap, gaps)
        if (gap->count > MOST_NAMES && !words->options->all)
            gap->properties = words_format(words, "%s and %zu" TIE "more", gap->properties,
                                           gap->count - MOST_NAMES);
    VEC_SORT(gaps, compare_gaps);
    return gaps;
}
