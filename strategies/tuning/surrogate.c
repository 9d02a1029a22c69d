/* The kernel mixes a product over the parameters, which lets them interact, with their mean, which
 * carries one parameter's effect to all settings. A few dozen noisy trials cannot fix its shape, so
 * shapes are drawn from their posterior by Metropolis steps and the predictions averaged. */
#include "strategies/tuning/surrogate.h"

enum { MOST_POINTS = 120, DRAWS = 6, WARM_SWEEPS = 12, SWEEPS_PER_DRAW = 3, MOST_MOVES = 16 };
enum { FEW_PARAMETERS = 6 };

/* The shape: logarithms of these, then of each parameter's roughness. */
enum { SIGNAL, NOISE, MIXTURE, ROUGHNESS, SHAPE_SIZE = ROUGHNESS + MOST_PARAMETERS };

/* Neighbours in a range still differ by this, in squared widths of the range. */
static const double GRAIN = 0.004;
static const double LEAST_NOISE = 0.003;

struct point {
    const struct setting *setting;
    double height; /* the compressed cost, less the mean of all */
    double count;
    double slack; /* variance beyond the noise, for a height that is a guess */
};

struct draw {
    double signal, noise, mixture, roughness[MOST_PARAMETERS];
    double factor[MOST_POINTS][MOST_POINTS]; /* Cholesky's, of the covariance */
    double residuals[MOST_POINTS];           /* the heights, divided by that factor */
    double best;                             /* the lowest prediction at a point */
};

struct surrogate {
    const struct space *space;
    const struct history *history;
    struct point points[MOST_POINTS];
    size_t count;
    double lowest, knee, mean, spread;
    struct draw draws[DRAWS];
};

static double kernel(const struct space *space, const struct draw *draw, const struct setting *a,
                     const struct setting *b)
{
    double product = 1, sum = 0;
    for (size_t i = 0; i < space->parameters.count; i++) {
        double likeness = 1;
        if (a->at[i] != b->at[i]) {
            double gap = space_chosen(space, a, i)->position - space_chosen(space, b, i)->position;
            likeness /= 1 + draw->roughness[i] *
                                (space->parameters.items[i].ordered ? gap * gap + GRAIN : 0.5);
        }
        product *= likeness;
        sum += likeness;
    }
    return draw->signal * ((1 - draw->mixture) * product +
                           draw->mixture * sum / (double)space->parameters.count + 1);
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* The setting's covariances with the first `count` points, divided by the factor. */
static void project(const struct surrogate *s, const struct draw *draw,
                    const struct setting *setting, size_t count, double *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] =
            (kernel(s->space, draw, setting, s->points[i].setting) - dot(draw->factor[i], out, i)) /
            draw->factor[i][i];
}

/* Of many parameters, most do little and a few do much. */
static double crowding(const struct surrogate *s)
{
    return log(fmax(1, (double)s->space->parameters.count / FEW_PARAMETERS));
}

static double usual_roughness(const struct surrogate *s)
{
    return log(2.5) - 2 * crowding(s);
}

static double log_prior(const struct surrogate *s, const double *shape)
{
    const double centres[] = {log(s->spread), log(0.04), 0, usual_roughness(s)},
                 widths[] = {0.7, 1, 1.3, 1.3 + crowding(s) / 2};
    double sum = 0;
    for (size_t i = 0; i < ROUGHNESS + s->space->parameters.count; i++) {
        size_t kind = i < ROUGHNESS ? i : ROUGHNESS;
        sum -= pow((shape[i] - centres[kind]) / widths[kind], 2) / 2;
    }
    return sum;
}

/* Makes the draw for a shape, and returns the logarithm of its posterior density. */
static double condition(const struct surrogate *s, const double *shape, struct draw *draw)
{
    draw->signal = exp(2 * shape[SIGNAL]);
    draw->noise = exp(2 * shape[NOISE]) + LEAST_NOISE * LEAST_NOISE;
    draw->mixture = 1 / (1 + exp(-shape[MIXTURE]));
    for (size_t i = 0; i < s->space->parameters.count; i++)
        draw->roughness[i] = exp(shape[ROUGHNESS + i]);
    double density =
        log_prior(s, shape) -
        (s->history->squares / draw->noise + s->history->freedom * log(draw->noise)) / 2;
    for (size_t i = 0; i < s->count; i++) {
        const struct point *point = &s->points[i];
        double *row = draw->factor[i], noise = draw->noise / point->count + point->slack;
        project(s, draw, point->setting, i, row);
        row[i] = sqrt(fmax(0, 2 * draw->signal - dot(row, row, i)) + noise);
        draw->residuals[i] = (point->height - dot(row, draw->residuals, i)) / row[i];
        density -= draw->residuals[i] * draw->residuals[i] / 2 + log(row[i]);
    }
    return density;
}

static double predict(const struct surrogate *s, const struct draw *draw,
                      const struct setting *setting, double *deviation)
{
    double row[MOST_POINTS];
    project(s, draw, setting, s->count, row);
    *deviation = sqrt(fmax(1e-12, 2 * draw->signal - dot(row, row, s->count)));
    return dot(row, draw->residuals, s->count);
}

static void draw_shapes(struct surrogate *s, struct random *random)
{
    size_t size = ROUGHNESS + s->space->parameters.count;
    double shape[SHAPE_SIZE] = {log(s->spread), log(0.04), 0};
    for (size_t i = ROUGHNESS; i < size; i++)
        shape[i] = usual_roughness(s);
    double density = condition(s, shape, s->draws), deviation;
    size_t moves = size < MOST_MOVES ? size : MOST_MOVES, at = 0;
    for (struct draw *draw = s->draws; draw < s->draws + DRAWS; draw++) {
        for (size_t i = moves * (draw == s->draws ? WARM_SWEEPS : SWEEPS_PER_DRAW); i > 0; i--) {
            double before = shape[at];
            shape[at] += (at < MIXTURE ? 0.5 : 1.3 + crowding(s)) * random_normal(random);
            double proposed = condition(s, shape, draw);
            if (log(random_uniform(random)) < proposed - density)
                density = proposed;
            else
                shape[at] = before;
            at = (at + 1) % size;
        }
        condition(s, shape, draw);
        draw->best = INFINITY;
        for (size_t i = 0; i < s->count; i++)
            if (s->points[i].slack == 0)
                draw->best = fmin(draw->best, predict(s, draw, s->points[i].setting, &deviation));
    }
}

static bool is_measured(const struct observation *observation)
{
    return observation->count && !observation->failed;
}

static int compare_observations(const void *left, const void *right)
{
    const struct observation *a = *(void *const *)left, *b = *(void *const *)right;
    if (!is_measured(a) || !is_measured(b))
        return is_measured(b) - is_measured(a);
    return (a->cost > b->cost) - (a->cost < b->cost);
}

/* Costs far above the best are compressed: how bad the bad settings are must not hide the small
 * differences among the good ones. Of too many, the best stay, and an even sample of the rest. */
static void choose_points(struct surrogate *s)
{
    VEC(const struct observation *) sorted = {0};
    size_t measured = 0;
    TABLE_EACH (struct observation, observation, s->history->observations) {
        VEC_PUSH(sorted, observation);
        measured += is_measured(observation);
    }
    VEC_SORT(sorted, compare_observations);
    if (!measured)
        abort();
    s->lowest = sorted.items[0]->cost;
    s->knee = fmax(0.3, sorted.items[measured / 2]->cost - s->lowest);
    s->count = sorted.count < MOST_POINTS ? sorted.count : MOST_POINTS;
    double bad = fmax(s->lowest + 0.2, sorted.items[measured * 3 / 4]->cost), squares = 0;
    for (size_t i = 0, half = s->count / 2; i < s->count; i++) {
        const struct observation *seen =
            sorted.items[i < half ? i
                                  : half + (i - half) * (sorted.count - half) / (s->count - half)];
        bool known = is_measured(seen);
        double height = s->knee * log1p(((known ? seen->cost : bad) - s->lowest) / s->knee);
        s->points[i] =
            (struct point){&seen->setting, height, fmax(1, seen->count),
                           known && seen->finished ? 0 : pow(height / (known ? 6 : 3), 2)};
        s->mean += height / (double)s->count;
    }
    for (size_t i = 0; i < s->count; i++) {
        s->points[i].height -= s->mean;
        squares += s->points[i].height * s->points[i].height;
    }
    s->spread = sqrt(squares / (double)s->count + 0.03 * 0.03);
    VEC_FREE(sorted);
}

struct surrogate *surrogate_fit(const struct space *space, const struct history *history,
                                struct random *random)
{
    struct surrogate *s = xcalloc(1, sizeof *s);
    s->space = space;
    s->history = history;
    choose_points(s);
    draw_shapes(s, random);
    return s;
}

void surrogate_destroy(struct surrogate *surrogate)
{
    free(surrogate);
}

double surrogate_cost(const struct surrogate *surrogate, const struct setting *setting)
{
    double height = surrogate->mean, deviation;
    for (size_t i = 0; i < DRAWS; i++)
        height += predict(surrogate, &surrogate->draws[i], setting, &deviation) / DRAWS;
    return surrogate->lowest + surrogate->knee * expm1(height / surrogate->knee);
}

double surrogate_promise(const struct surrogate *surrogate, const struct setting *setting)
{
    double sum = 0, deviation;
    for (const struct draw *draw = surrogate->draws; draw < surrogate->draws + DRAWS; draw++) {
        double gain = draw->best - predict(surrogate, draw, setting, &deviation);
        double z = gain / deviation;
        sum += gain * erfc(-z * M_SQRT1_2) / 2 + deviation * exp(-z * z / 2) / sqrt(2 * M_PI);
    }
    return sum / DRAWS;
}

double surrogate_contrast(const struct surrogate *surrogate, const struct setting *a,
                          const struct setting *b)
{
    double mean = 0, square = 0, row[MOST_POINTS], other[MOST_POINTS];
    size_t count = surrogate->count;
    for (const struct draw *draw = surrogate->draws; draw < surrogate->draws + DRAWS; draw++) {
        project(surrogate, draw, a, count, row);
        project(surrogate, draw, b, count, other);
        for (size_t i = 0; i < count; i++)
            row[i] -= other[i];
        double difference = dot(row, draw->residuals, count);
        double variance =
            4 * draw->signal - 2 * kernel(surrogate->space, draw, a, b) - dot(row, row, count);
        mean += difference / DRAWS;
        square += (difference * difference + variance) / DRAWS;
    }
    return mean / sqrt(fmax(1e-12, square - mean * mean));
}
