#include "strategies/tuning/output_numbers.h"

#include <float.h>
#include <unistd.h>

/* Two timings agree by chance in a few digits, but not in so many. */
enum { TELLING_DIGITS = 6, SHORT_DIGITS = 3, LARGEST_PID = 1 << 22 };

/* A number that the baselines repeat this closely, but not exactly, may be off by the second. */
static const double NARROW_SPREAD = 1e-3, NOISY_TOLERANCE = 0.25;
static const double SMALL_RESIDUAL = 1e-6, OF_LARGEST = 1e-12, EXTREME_FACTOR = 30;

static int digits_of(struct output_number number)
{
    double whole = round(fabs(number.value) / (number.step ? number.step : 1));
    while (number.step && whole >= 10 && whole < 1e18 && fmod(whole, 10) == 0)
        whole /= 10;
    return whole < 1 ? 0 : (int)fmin(log10(whole), DBL_DIG) + 1;
}

/* Whether it is printed with more digits than a float has, and yet is one. */
static bool is_single(struct output_number number)
{
    double size = fabs(number.value);
    return size < FLT_MAX && number.step && number.step < size * FLT_EPSILON / 16 &&
           fabs((float)size - size) <= number.step / 2;
}

static double largest_of(const struct output_column *column)
{
    return fmax(fabs(column->least.value), fabs(column->most.value));
}

static bool is_close(const struct output_column *column, unsigned traits, struct output_number a,
                     struct output_number b)
{
    if (a.value == b.value || !(traits & NUMBER_REAL))
        return a.value == b.value;
    double size = fmax(fabs(a.value), fabs(b.value)), step = fmax(a.step, b.step);
    if ((output_is_noise(a.value) && output_is_noise(b.value)) ||
        (traits & NUMBER_ERROR && size < SMALL_RESIDUAL))
        return true;
    /* Rounding may tip the last digit, but 0.1 is not 0.2. */
    bool tips = step <= 1e-3 * size || (step <= OUTPUT_TOLERANCE && size >= OUTPUT_TOLERANCE / 1e4);
    return fabs(a.value - b.value) <=
           size * (is_single(a) && is_single(b) ? SINGLE_TOLERANCE : OUTPUT_TOLERANCE) +
               (tips ? 1.01 * step : 0) + OF_LARGEST * largest_of(column);
}

/* Whether the difference is within that share of the column's largest number. */
static bool is_within(const struct output_column *column, double share, struct output_number a,
                      struct output_number b)
{
    return share && column->traits & NUMBER_REAL &&
           fabs(a.value - b.value) <= share * largest_of(column);
}

/* For columns that are too long to be kept. Their extremes are single values, which drift most. */
static struct column_answer compare_figures(const struct output_column *a,
                                            const struct output_column *b, double grown)
{
    unsigned traits = a->traits | b->traits;
    double slack =
        traits & NUMBER_REAL ? fmax(OUTPUT_TOLERANCE, grown) * a->magnitude + sqrt(a->steps) : 0;
    if (a->hash == b->hash)
        return (struct column_answer){0};
    if (!is_close(a, traits, a->most, b->most) &&
        !is_within(a, EXTREME_FACTOR * grown, a->most, b->most))
        return (struct column_answer){.differs = true, "the largest is ", a->most, b->most};
    if (!is_close(a, traits, a->least, b->least) &&
        !is_within(a, EXTREME_FACTOR * grown, a->least, b->least))
        return (struct column_answer){.differs = true, "the smallest is ", a->least, b->least};
    bool noise = output_is_noise(fmax(a->most.value, -a->least.value));
    return (struct column_answer){
        .differs = !(traits & NUMBER_REAL) ||
                   (!noise &&
                    (fabs(a->sum - b->sum) > slack || fabs(a->magnitude - b->magnitude) > slack)),
        "they add up to ",
        {.value = a->sum},
        {.value = b->sum}};
}

struct pairing {
    struct output_number spare; /* a value of `b` that is left over */
    uint64_t rounded;
};

/* Pairs the wanted values of `a` with those of `b`, and unmarks the ones that find none. */
static struct pairing pair_up(const struct output_column *a, const struct output_column *b,
                              double grown, bool *wanted)
{
    const struct output_number *spare = NULL, *next = b->values.items,
                               *end = next + b->values.count;
    uint64_t rounded = 0;
    for (size_t i = 0; i < a->values.count; i++) {
        struct output_number value = a->values.items[i];
        bool close = false;
        for (; wanted[i] && next < end; next++) {
            close = is_close(a, a->traits | b->traits, value, *next) ||
                    is_within(a, grown, value, *next);
            if (close || next->value > value.value)
                break;
            spare = spare ? spare : next;
        }
        wanted[i] = close;
        if (close)
            rounded += next++->value != value.value && digits_of(value) >= TELLING_DIGITS;
    }
    return (struct pairing){spare ? *spare : next < end ? *next : b->most, rounded};
}

static bool all_are_kept(const struct column_question *question)
{
    bool kept = true;
    for (size_t i = 0; i < question->count; i++)
        kept &= question->baselines[i]->values.count == question->lines;
    return kept;
}

/* Returns which of the first baseline's values all the others have too. */
static bool *find_shared(const struct column_question *question, bool *all)
{
    bool *shared = xcalloc(question->lines + 1, sizeof *shared);
    for (size_t i = 0; i < question->lines; i++)
        shared[i] = true;
    for (size_t i = 1; i < question->count; i++)
        pair_up(question->baselines[0], question->baselines[i], 0, shared);
    *all = true;
    for (size_t i = 0; i < question->lines; i++)
        *all &= shared[i];
    return shared;
}

bool output_column_varies(const struct column_question *question)
{
    bool steady = true;
    if (all_are_kept(question))
        free(find_shared(question, &steady));
    else
        for (size_t i = 1; i < question->count; i++)
            steady &= !compare_figures(question->baselines[0], question->baselines[i], 0).differs;
    return !steady;
}

static double workers_of(const struct outputs *run)
{
    return (double)run->ranks * run->threads;
}

bool output_column_names_workers(const struct column_question *question)
{
    static double cpus;
    cpus = cpus ? cpus : (double)sysconf(_SC_NPROCESSORS_CONF);
    const struct output_column *a = question->baselines[0],
                               *b = question->trial ? question->trial : a;
    double most =
        fmax(cpus, fmax(workers_of(question->baseline_run), workers_of(question->trial_run)));
    return a->traits & NUMBER_WORKER && !(a->traits & NUMBER_REAL) &&
           (a->traits & NUMBER_NAME || fmax(a->most.value, b->most.value) <= most);
}

static bool counts_workers(const struct outputs *run, double value)
{
    return value == run->ranks || value == run->threads || value == workers_of(run);
}

/* Whether the column holds the objective, or the setting itself. */
static bool is_echo(const struct column_question *question)
{
    const struct output_column *a = question->baselines[0],
                               *b = question->trial ? question->trial : a;
    const struct outputs *run = question->trial_run;
    double before = a->most.value, now = b->most.value;
    if (a->least.value <= question->baseline_run->figure &&
        question->baseline_run->figure <= before) {
        bool found = !a->values.count;
        VEC_EACH (number, a->values)
            found |= number->value == question->baseline_run->figure;
        if (found)
            return true;
    }
    if (before != a->least.value || now != b->least.value ||
        a->traits & (NUMBER_WORK | NUMBER_REAL))
        return false;
    bool echoes = counts_workers(question->baseline_run, before) && counts_workers(run, now);
    VEC_EACH (echo, run->echoes)
        echoes |= now == *echo && now != before;
    return echoes;
}

/* Whether a worker's samples have changed, and not so as to make up for fewer workers. */
static bool has_fewer_samples(const struct column_question *question)
{
    const struct output_column *a = question->baselines[0], *b = question->trial;
    return a->traits & NUMBER_WORK && b && a->hash != b->hash &&
           (b->most.value + 1) * workers_of(question->trial_run) <
               a->least.value * workers_of(question->baseline_run);
}

static bool is_left_out(const struct column_question *question)
{
    unsigned traits = question->baselines[0]->traits;
    return traits & (NUMBER_MEASURED | NUMBER_NAME) ||
           (traits & NUMBER_SHARE && question->divides && !has_fewer_samples(question)) ||
           output_column_names_workers(question) || is_echo(question);
}

/* Whether the baselines' agreement on that number is more than chance. */
static bool is_trusted(const struct column_question *question, struct output_number number,
                       bool varies)
{
    unsigned traits = question->baselines[0]->traits;
    double seconds = question->baseline_run->seconds;
    int digits = digits_of(number);
    if (digits >= TELLING_DIGITS)
        return true;
    if (varies)
        return false;
    if (traits & NUMBER_DOUBTFUL)
        return traits & NUMBER_REAL ? digits > SHORT_DIGITS && question->count > 2
                                    : traits & NUMBER_WORK;
    bool like_wall_time = question->lines == 1 && number.value + number.step >= seconds / 3 &&
                          number.value - number.step <= seconds;
    return !(traits & NUMBER_REAL) || digits > SHORT_DIGITS ||
           !(question->unsteady_line || like_wall_time);
}

/* A count of hits from a seed that changes still shows a quarter of the samples. Whole numbers that
 * only rise may be process ids. */
static struct column_answer compare_noisy(const struct column_question *question)
{
    const struct output_column *first = question->baselines[0];
    double value = first->sum, low = value, high = value;
    bool rises = !(first->traits & NUMBER_REAL) && value < LARGEST_PID;
    for (size_t i = 1; i < question->count; i++) {
        low = fmin(low, question->baselines[i]->sum);
        high = fmax(high, question->baselines[i]->sum);
        rises &= i + 1 == question->count ||
                 question->baselines[i]->sum > question->baselines[i - 1]->sum;
    }
    bool like_wall_time = false;
    for (int power = 0; power <= 9; power += 3) {
        double seconds = value / exp10(power), whole = question->baseline_run->seconds;
        like_wall_time |= seconds <= whole && seconds >= whole / 3;
    }
    return (struct column_answer){
        .differs = question->trial && question->lines == 1 && question->count > 2 && !rises &&
                   !like_wall_time && !(first->traits & NUMBER_DOUBTFUL) &&
                   high - low <= NARROW_SPREAD * fabs(value) &&
                   fabs(question->trial->sum - value) > NOISY_TOLERANCE * fabs(value),
        "",
        first->most,
        question->trial ? question->trial->most : first->most};
}

static struct column_answer compare_long(const struct column_question *question)
{
    const struct output_column *first = question->baselines[0];
    struct output_number widest =
        -first->least.value > first->most.value ? first->least : first->most;
    if (output_column_varies(question) || !is_trusted(question, widest, false))
        return (struct column_answer){0};
    struct column_answer answer = compare_figures(first, question->trial ? question->trial : first,
                                                  question->grown ? GROWN_TOLERANCE : 0);
    answer.beyond = answer.differs;
    answer.rounded = !answer.differs && question->trial && question->trial->hash != first->hash &&
                     digits_of(widest) >= TELLING_DIGITS;
    answer.steady = question->lines;
    answer.telling = true;
    return answer;
}

static struct column_answer compare_kept(const struct column_question *question)
{
    const struct output_column *first = question->baselines[0];
    bool steady, *wanted = find_shared(question, &steady), *found = xcalloc(question->lines + 1, 1);
    struct column_answer answer =
        steady ? (struct column_answer){.what = ""} : compare_noisy(question);
    for (size_t i = 0; i < question->lines; i++) {
        found[i] = wanted[i] = wanted[i] && is_trusted(question, first->values.items[i], !steady);
        answer.steady += wanted[i];
        answer.telling |= wanted[i] && digits_of(first->values.items[i]) >= TELLING_DIGITS;
    }
    struct pairing pairing = pair_up(first, question->trial ? question->trial : first,
                                     question->grown ? GROWN_TOLERANCE : 0, found);
    answer.rounded = pairing.rounded;
    for (size_t i = 0; i < question->lines; i++)
        answer.beyond += wanted[i] && !found[i];
    for (size_t i = 0; i < question->lines && !answer.differs; i++) {
        answer.differs = wanted[i] && !found[i];
        answer.expected = first->values.items[i];
        answer.found = pairing.spare;
    }
    free(wanted);
    free(found);
    return answer;
}

struct column_answer output_column_compare(const struct column_question *question)
{
    if (is_left_out(question))
        return (struct column_answer){0};
    bool kept = all_are_kept(question) && (!question->trial || question->trial->values.count);
    struct column_answer answer = kept ? compare_kept(question) : compare_long(question);
    const struct output_column *first = question->baselines[0];
    answer.starts_alike =
        question->trial && is_close(first, first->traits, first->first, question->trial->first);

    return answer;
}

static bool total_varies(const struct column_question *question)
{
    const struct output_column *first = question->baselines[0];
    bool varies = false;
    for (size_t i = 1; i < question->count; i++)
        varies |= !is_close(first, first->traits, (struct output_number){.value = first->sum},
                            (struct output_number){.value = question->baselines[i]->sum});
    return varies;
}

/* Shares must add up to the same. A value that all workers print before and after is a global one,
 * unless it counts their samples. */
struct column_answer output_column_compare_totals(const struct column_question *question)
{
    const struct output_column *a = question->baselines[0], *b = question->trial;
    unsigned traits = a->traits | b->traits;
    bool numbering = !(traits & NUMBER_REAL) &&
                     a->most.value <= workers_of(question->baseline_run) &&
                     b->most.value <= workers_of(question->trial_run);
    if (numbering || traits & (NUMBER_MEASURED | NUMBER_NAME | NUMBER_DOUBTFUL) ||
        output_column_names_workers(question) || is_echo(question) || total_varies(question) ||
        !is_trusted(question, a->most, false))
        return (struct column_answer){0};
    struct output_number before = {a->sum, a->most.step * (double)question->lines, 0},
                         now = {b->sum, b->most.step * (double)question->trial_lines, 0};
    if (is_close(a, traits, before, now))
        return (struct column_answer){.steady = 1};
    bool global = is_close(a, traits, a->least, b->most) && is_close(a, traits, a->most, b->least);
    bool bounds = !(traits & NUMBER_REAL) &&
                  (a->least.value == b->least.value || a->most.value == b->most.value) &&
                  a->least.value != a->most.value;
    return (struct column_answer){.differs = traits & NUMBER_WORK ||
                                             !(global || bounds || traits & NUMBER_SHARE),
                                  "they add up to ",
                                  before,
                                  now};
}
