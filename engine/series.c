#include "engine/series.h"

#include "engine/binding.h"
#include "engine/search.h"

#include <math.h>

/* Shorter times are too rough for a ratio, and are taken to be this share of the run. */
static const double LEAST_SHARE = 0.005;
/* No region is taken to change faster than the square of the size. */
static const double STEEPEST = 2;

static bool is_mpi(const struct place *place)
{
    return strcmp(place->class, "MpiSite") == 0;
}

static uint64_t key_of(const struct place *place)
{
    return place_name_key(place, is_mpi(place)) | 1;
}

/* Code holds the run up by its time on the slowest rank. MPI does so by its time on the quickest:
 * the others' excess is waiting for code. */
static double pace_of(const struct model *model, const struct place *place)
{
    bool mpi = is_mpi(place);
    if (mpi ? place->kind == KIND_Setup || place->kind == KIND_Teardown
            : strcmp(place->class, "Function") != 0)
        return NAN;
    double pace = NAN;
    VEC_EACH (entry, place->whole->ranks) {
        const struct place *part = *entry;
        double seconds =
            place_time(model, part) + cell_of(&part->cells, model->blocked_time)->value;
        double serial = fmin(cell_of(&part->cells, model->serial_time)->value, seconds);
        pace = mpi ? fmin(pace, seconds)
                   : fmax(pace, serial + (seconds - serial) / part->rank->threads);
    }
    return pace;
}

void series_write(const struct model *model, struct link *link)
{
    uint64_t cores = (uint64_t)model_cores(model);
    if (!cores)
        return;
    wire_put_pace(link, &(struct wire_pace){cores, 0, model->core_time / (double)cores});
    VEC_EACH (step, model->steps)
        TABLE_EACH (const struct place, place, (*step)->places)
            if (pace_of(model, place) > 0)
                wire_put_pace(link,
                              &(struct wire_pace){cores, key_of(place), pace_of(model, place)});
}

/* The runs on fewer cores than this one. */
static const pace_list *runs_of(const struct model *model)
{
    static const pace_list none;
    const pace_list *runs = table_get(&model->evidence->paces, 0);
    return runs ? runs : &none;
}

static double pace_at(const struct model *model, const struct place *place, uint64_t cores)
{
    const pace_list *paces = table_get(&model->evidence->paces, key_of(place));
    for (size_t i = 0; paces && i < paces->count; i++)
        if (paces->items[i].cores == cores)
            return paces->items[i].seconds;
    return 0;
}

static double fewest_cores(const struct model *model)
{
    double fewest = NAN;
    if (!runs_of(model)->count)
        return NAN;
    VEC_EACH (run, *runs_of(model))
        fewest = fmin(fewest, (double)run->cores);
    return fewest < model_cores(model) ? fewest : NAN;
}

void series_check(const struct model *model, struct evidence *evidence)
{
    if (runs_of(model)->count && isnan(fewest_cores(model)))
        evidence_add_lack(evidence, SERIES,
                          "all launches had the same number of ranks and threads; put {size} into "
                          "the command, and give --sizes");
}

struct fit {
    double weight, x, y, xx, xy;
};

/* The larger sizes count for more, as they are nearer to where the forecast goes. */
static void add_point(struct fit *fit, double cores, double seconds, double whole)
{
    double x = log2(cores), y = log2(fmax(seconds, LEAST_SHARE * whole)), weight = sqrt(cores);
    *fit = (struct fit){fit->weight + weight, fit->x + weight * x, fit->y + weight * y,
                        fit->xx + weight * x * x, fit->xy + weight * x * y};
}

/* A power law, fitted by least squares. On one core, MPI has nothing to do. */
struct asl_value doubling_factor(struct model *model, const void *object)
{
    const struct place *place = object;
    double pace = isnan(fewest_cores(model)) ? NAN : pace_of(model, place);
    if (isnan(pace))
        return ASL_UNKNOWN;
    double cores = model_cores(model);
    struct fit fit = {0};
    add_point(&fit, cores, pace, model->core_time / cores);
    VEC_EACH (run, *runs_of(model))
        if (run->cores > 1 || !is_mpi(place))
            add_point(&fit, (double)run->cores, pace_at(model, place, run->cores), run->seconds);
    double spread = fit.weight * fit.xx - fit.x * fit.x;
    if (!(spread > 1e-6 * fit.weight * fit.weight))
        return ASL_UNKNOWN;
    double exponent = (fit.weight * fit.xy - fit.x * fit.y) / spread;
    return asl_number(exp2(fmin(fmax(exponent, -STEEPEST), STEEPEST)));
}

struct asl_value place_pace(struct model *model, const void *object)
{
    return isnan(fewest_cores(model)) ? ASL_UNKNOWN : asl_number(pace_of(model, object));
}

struct asl_value first_pace(struct model *model, const void *object)
{
    return place_pace(model, object).known
               ? asl_number(pace_at(model, object, (uint64_t)fewest_cores(model)))
               : ASL_UNKNOWN;
}

struct asl_value first_cores(struct model *model, const void *object)
{
    (void)object;
    return asl_number(fewest_cores(model));
}

struct asl_value size_count(struct model *model, const void *object)
{
    (void)object;
    return asl_number((double)runs_of(model)->count + 1);
}

struct asl_value run_cores(struct model *model, const void *object)
{
    (void)object;
    return asl_number(model_cores(model));
}
