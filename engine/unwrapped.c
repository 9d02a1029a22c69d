#include "engine/unwrapped.h"

#include "base/hash.h"
#include "base/units.h"

enum { MOST_NAMED = 3 };
static const double LEAST_SHARE = 0.01, LEAST_SECONDS = 0.05; /* five samples */

struct routine {
    const char *name;
    double seconds, most;
    const struct address *path; /* that had the most */
};

const char *unwrapped_routine(const struct model *model, const struct value *value)
{
    const struct address *address = value->address;
    return address && !address->class && address->system && is_profile(model, value)
               ? address->label
               : NULL;
}

static double add_rank(const struct model *model, const struct rank *rank, struct table *routines)
{
    double all = 0;
    TABLE_EACH (const struct value, value, rank->process->values) {
        const char *name = unwrapped_routine(model, value);
        if (!name)
            continue;
        struct routine *routine = table_ensure(routines, hash_text(0, name), sizeof *routine);
        double seconds = value->value * rank->weight;
        routine->name = name;
        routine->seconds += seconds;
        if (seconds > routine->most) {
            routine->most = seconds;
            routine->path = value->address;
        }
        all += seconds;
    }
    return all;
}

static struct routine *largest(const struct table *routines)
{
    struct routine *found = NULL;
    TABLE_EACH (struct routine, routine, *routines)
        if (routine->seconds > (found ? found->seconds : 0))
            found = routine;
    return found;
}

struct unwrapped unwrapped_find(struct model *model)
{
    struct table routines = {0};
    double all = 0;
    VEC_EACH (step, model->steps)
        VEC_EACH (rank, (*step)->ranks)
            all += add_rank(model, *rank, &routines);
    struct unwrapped found = {0};
    if (all >= LEAST_SECONDS && all >= LEAST_SHARE * model->core_time && model->core_time > 0) {
        const char *list = "";
        struct routine *routine;
        for (int i = 0; i < MOST_NAMED && (routine = largest(&routines)); i++) {
            list = arena_printf(
                &model->arena, "%s%s%s from %s, %s", list, i ? "; " : "", routine->name,
                frame_text(frames_of(model->frames, routine->path).items, &model->arena),
                units_time(routine->seconds).text);
            routine->seconds = 0;
        }
        found.share = all / model->core_time;
        found.note = arena_printf(
            &model->arena,
            "MPI calls that Sounder does not wrap took %s of core time, by its samples. "
            "Their messages and waits were not measured: %s%s.",
            units_percent(found.share).text, list, largest(&routines) ? "; and others" : "");
    }
    table_free_values(&routines);
    return found;
}
