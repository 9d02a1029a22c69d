#include "engine/unsampled.h"

#include "agents/wire/counters.h"
#include "base/units.h"

#include <string.h>

/* Threads that were refused are named from the first share of the CPU time on, and those that were
 * passed over from the second of the core time. From the second on, a problem may hide in either.
 */
static const double NAMED_SHARE = 0.01, NOTABLE_SHARE = 0.1;
static const double LEAST_SECONDS = 0.2; /* of threads that were passed over */
enum { NAMED_RANKS = 4 };

/* Such as " (rank 0, 3 and others)". The caller frees it. */
static char *name_ranks(const struct step *step, size_t column)
{
    double mean = cell_of(&step->cells, column)->value / (double)step->size;
    char *names = NULL;
    int count = 0;
    VEC_EACH (rank, step->ranks)
        if (step->world && (*rank)->weight == 1 &&
            cell_of(&(*rank)->cells, column)->value >= mean / 2 && count++ < NAMED_RANKS)
            xappend(&names, "%s%d", names ? ", " : "", (*rank)->number);
    char *text = names ? xprintf(" (rank%s %s%s)", count > 1 ? "s" : "", names,
                                 count > NAMED_RANKS ? " and others" : "")
                       : xstrdup("");
    free(names);
    return text;
}

static double cpu_time(const struct model *model)
{
    double seconds = 0;
    VEC_EACH (step, model->steps)
        VEC_EACH (rank, (*step)->ranks)
            seconds += (*rank)->weight * (*rank)->process->facts.cpu_seconds;
    return seconds;
}

void unsampled_note(struct model *model, struct gaps *gaps)
{
    size_t time = model->unsampled_time, threads = model->refused_threads;
    const char *reason = evidence_lack(model->evidence, REFUSED_THREADS);
    VEC_EACH (entry, model->steps) {
        const struct step *step = *entry;
        double seconds = cell_of(&step->cells, time)->value,
               refused = reason ? cell_of(&step->cells, threads)->value : 0,
               share = seconds / (refused > 0 ? cpu_time(model) : model->core_time);
        if (!(refused > 0 ? share >= NAMED_SHARE
                          : share >= NOTABLE_SHARE && seconds >= LEAST_SECONDS))
            continue;
        const char *path = step->ranks.items[0]->process->facts.program;
        char *ranks = name_ranks(step, time),
             *who = refused > 0 ? xprintf("%.0f thread%s", refused, refused > 1 ? "s" : "")
                                : xstrdup("Some threads");
        VEC_PUSH(gaps->notes,
                 arena_printf(&model->arena,
                              "%s of %s%s could not be sampled, so the functions of %s of CPU time "
                              "were not measured: %s.",
                              who, path ? basename(path) : "the program", ranks,
                              units_time(seconds).text,
                              refused > 0 ? reason
                                          : "each ran too briefly or too seldom; give the work to "
                                            "fewer threads that last"));
        gaps->blind |= share >= NOTABLE_SHARE;
        free(who);
        free(ranks);
    }
}
