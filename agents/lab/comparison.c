#include "agents/lab/comparison.h"

#include "agents/lab/stopwatch.h"
#include "base/clock.h"
#include "base/statistics.h"

#include <math.h>
#include <stdio.h>

enum {
    FEWEST_ROUNDS = 3,
    AMPLE_ROUNDS = 9,
    MOST_ROUNDS = 31,
    MOST_SINGLED_OUT = 4,
    LEAST_REPLAYED = 64
};
static const double AMPLE_PASS = 1.5e-3, LONGEST_PASS = 30e-3; /* seconds */
static const double CALM = 0.03;     /* noise at which further rounds are of no use */
static const double NOTABLE = 0.005; /* misses or mispredictions in an iteration */

struct contender {
    struct recipe recipe;
    struct assembler copy, second; /* the second goes the other way, or is the other thread's */
    uint64_t replayed; /* if not 0, it repeats so many iterations, whose data stay in the cache */
    const char *failure;
    double ratios[MOST_ROUNDS], events[VARIANT_EVENTS];
};

struct contest {
    struct course course;
    struct study *study;
    struct contender contenders[MOST_VARIANTS];
    int count;
    size_t rounds;
    double seconds[MOST_ROUNDS], noises[MOST_ROUNDS];
};

static struct contender *enter(struct contest *contest, struct recipe recipe)
{
    const struct specimen *specimen = contest->course.specimen;
    struct contender *contender = &contest->contenders[contest->count++];
    struct recipe other = recipe;
    other.taken = true;
    bool beside = recipe.kind == VARIANT_BESIDE;
    contender->recipe = recipe;
    if (!copy_build(&contender->copy, &specimen->body, &specimen->strands->start, recipe) ||
        ((beside || recipe.kind == VARIANT_PREDICTABLE) &&
         !copy_build(&contender->second, &specimen->body, &specimen->strands[beside].start, other)))
        contender->failure = "it could not be built";
    return contender;
}

static struct recipe plain(enum variant_kind kind)
{
    return (struct recipe){kind, NO_VARIABLE, .branch = EXIT};
}

/* Accesses that steer cannot be sent elsewhere. If theirs are most of the misses, a replay is the
 * only way into the cache. But that would teach the predictor too, and a few iterations stand for
 * all only if each branch nearly always goes one way. */
static void enter_cached(struct contest *contest, double mispredictions)
{
    double misses[MOST_VARIABLES] = {0}, movable = 0, stuck = 0;
    int variables = 0;
    bool alike = mispredictions < NOTABLE;
    OPERATIONS_EACH (operation, &contest->course.specimen->body) {
        const struct studied *facts = operation->facts;
        double missed = outcomes_missed(facts->outcomes[0]);
        double taken = contest->course.burst->taken[facts - contest->study->code];
        alike &= !facts->inner || !operation_branches(operation) || fmin(taken, 1 - taken) < 0.1;
        *(facts->steers || operation->rigid ? &stuck : &movable) += missed;
        if (!facts->steers && !operation->rigid && facts->variable != NO_VARIABLE) {
            variables +=
                misses[facts->variable] < NOTABLE && misses[facts->variable] + missed >= NOTABLE;
            misses[facts->variable] += missed;
        }
    }
    const struct caches *caches = &contest->study->caches;
    double fitting = (double)caches->levels[0].size / 4 / caches->line / (stuck + movable);
    struct contender *cached = enter(contest, plain(VARIANT_L1));
    cached->replayed =
        stuck > movable && stuck >= NOTABLE && alike ? (uint64_t)fmax(fitting, LEAST_REPLAYED) : 0;
    if (!cached->replayed && stuck >= NOTABLE && movable < NOTABLE)
        cached->failure = "the accesses that miss also steer the loop";
    for (int i = 0; variables > 1 && i < variables && i < MOST_SINGLED_OUT; i++) {
        int worst = 0;
        for (int k = 1; k < MOST_VARIABLES; k++)
            worst = misses[k] > misses[worst] ? k : worst;
        misses[worst] = 0;
        enter(contest, (struct recipe){VARIANT_L1, worst, .branch = EXIT});
    }
}

static void enter_all(struct contest *contest, bool shares_lines)
{
    const struct body *body = &contest->course.specimen->body;
    const struct operation *worst = NULL;
    bool divides = false, carries = body->carried;
    double mispredictions = 0;
    OPERATIONS_EACH (operation, body) {
        const struct studied *facts = operation->facts;
        divides |= facts->divides && !facts->steers;
        carries |= facts->inner && operation->stores && (operation->stays || operation->feeds) &&
                   !operation->fixed && !facts->steers;
        mispredictions += facts->mispredictions;
        bool within = operation_branches(operation) && operation->jump >= 0 &&
                      operation->next >= 0 && contest->study->code[operation->jump].inner &&
                      contest->study->code[operation->next].inner;
        if (within && facts->inner &&
            facts->mispredictions >= (worst ? worst->facts->mispredictions : NOTABLE))
            worst = operation;
    }
    enter(contest, plain(VARIANT_MEMORY));
    enter(contest, plain(VARIANT_ARITHMETIC));
    enter(contest, plain(VARIANT_CONTROL));
    enter_cached(contest, mispredictions);
    if (divides)
        enter(contest, plain(VARIANT_NO_DIVIDE));
    if (carries)
        enter(contest, plain(VARIANT_NO_REDUCTION));
    if (worst)
        enter(contest, (struct recipe){VARIANT_PREDICTABLE, NO_VARIABLE,
                                       .branch = (int)(worst - body->operations)});
    if (shares_lines)
        enter(contest, plain(VARIANT_BESIDE));
}

/* A pass covers nearly all pages of the burst, if there is time. If it is still finding new ones
 * at its end and is too short to flood the caches, it starts from empty ones. */
static void size_course(struct contest *contest, double each, double longest)
{
    struct course *course = &contest->course;
    const struct burst *burst = course->burst;
    const struct caches *caches = &contest->study->caches;
    double all = (double)burst->iterations;
    size_t most = burst->visits.count * 9 / 10;
    double settled = burst->visits.count ? (double)burst->visits.items[most].iteration / 0.9 : 0;
    double iterations = fmin(fmax(fmin(fmax(settled, AMPLE_PASS / each), longest / each), 1), all);
    course->iterations = (uint64_t)(iterations > 0.8 * all ? all : iterations);
    course->repeats = (uint64_t)ceil(AMPLE_PASS / (iterations * each + 1e-7));
    size_t pages = 0;
    VEC_EACH (visit, burst->visits)
        pages += visit->iteration <= course->iterations;
    bool growing = iterations < 0.8 * settled || (!burst->complete && settled > 0.8 * all);
    course->cold = growing && pages * PAGE < caches->levels[caches->count - 1].size &&
                   pages * PAGE > caches->levels[0].size;
    course->repeats = course->cold ? 1 : course->repeats;
    course->limit = 0.05 + 20 * fmax(iterations * each, AMPLE_PASS);
}

static struct timing time_contender(const struct contest *contest,
                                    const struct contender *contender)
{
    struct course course = contest->course;
    enum variant_kind kind = contender->recipe.kind;
    if (contender->replayed && course.iterations > contender->replayed) {
        course.iterations = contender->replayed;
        course.repeats = 1 + (1 << 18) / course.iterations;
        course.cold = false;
    }
    course.limit *= kind == VARIANT_BESIDE ? 3 : 1;
    struct timing timing = kind == VARIANT_BESIDE ? stopwatch_time_beside(&course, &contender->copy,
                                                                          &contender->second)
                                                  : stopwatch_time(&course, &contender->copy);
    if (kind == VARIANT_PREDICTABLE && !timing.failure) {
        struct timing taken = stopwatch_time(&course, &contender->second);
        double share = course.burst->taken[contender->recipe.branch];
        timing.seconds += share * (taken.seconds - timing.seconds);
        timing.iterations = fmin(timing.iterations, taken.iterations);
        timing.failure = taken.failure;
    }
    if (!timing.failure && timing.iterations < (double)course.iterations / 2)
        timing.failure = "it left the loop early";
    return timing;
}

static const char *run_round(struct contest *contest, double deadline)
{
    struct contender *original = contest->contenders;
    struct timing before = time_contender(contest, original);
    for (struct contender *each = original + 1; each < original + contest->count; each++) {
        if (each->failure)
            continue;
        contest->course.limit = fmin(contest->course.limit, fmax(deadline - clock_now(), 0.01));
        struct timing timing = time_contender(contest, each);
        if (clock_now() > deadline)
            return NULL;
        each->failure = timing.failure;
        each->ratios[contest->rounds] = timing.seconds;
        memcpy(each->events, timing.events, sizeof each->events);
    }
    struct timing after = time_contender(contest, original);
    if (before.failure || after.failure)
        return before.failure ? before.failure : after.failure;
    double seconds = original->ratios[contest->rounds] = (before.seconds + after.seconds) / 2;
    memcpy(original->events, after.events, sizeof original->events);
    for (int i = 0; i < contest->count; i++)
        contest->contenders[i].ratios[contest->rounds] /= seconds;
    contest->seconds[contest->rounds] = seconds;
    contest->noises[contest->rounds++] = fabs(before.seconds - after.seconds) / seconds;
    return NULL;
}

static void sum_up(const struct contest *contest)
{
    struct study *study = contest->study;
    study->iteration_seconds = statistics_median(contest->seconds, contest->rounds);
    study->noise = statistics_median(contest->noises, contest->rounds);
    for (const struct contender *each = contest->contenders;
         each < contest->contenders + contest->count; each++) {
        struct variant_result *result = &study->variants[study->variant_count++];
        *result = (struct variant_result){
            (uint8_t)each->recipe.kind, (int8_t)each->recipe.variable,
            .ratio = each->failure ? NAN : statistics_median(each->ratios, contest->rounds)};
        for (int i = 0; i < VARIANT_EVENTS; i++)
            result->events[i] = each->failure ? NAN : each->events[i];
        snprintf(result->failure, sizeof result->failure, "%s", each->failure ? each->failure : "");
    }
}

/* The counter would cost the smallest loops a cycle in each iteration. */
static void drop_counters(struct contest *contest)
{
    const struct specimen *specimen = contest->course.specimen;
    for (struct contender *each = contest->contenders; each < contest->contenders + contest->count;
         each++) {
        if (each->failure || each->replayed || each->recipe.kind == VARIANT_PREDICTABLE)
            continue;
        assembler_close(&each->copy);
        each->recipe.whole = true;
        if (!copy_build(&each->copy, &specimen->body, &specimen->strands->start, each->recipe))
            each->failure = "it could not be built";
    }
}

/* A short run gives the pace, and a full one brings the data into the caches. */
static const char *prepare(struct contest *contest, double deadline)
{
    struct course *course = &contest->course;
    const struct contender *original = contest->contenders;
    const char *failure = original->failure;
    course->iterations = course->burst->iterations / 32 + 1;
    course->repeats = 1;
    for (int i = 0; i < 2 && !failure; i++) {
        course->limit = fmax(deadline - clock_now(), 0.01);
        struct timing timing = stopwatch_time(course, &original->copy);
        double longest = (deadline - clock_now()) / (contest->count + 1) / (2 * FEWEST_ROUNDS);
        failure = timing.failure;
        if (!failure)
            size_course(contest, fmax(timing.seconds, 1e-10), fmin(longest, LONGEST_PASS));
    }
    return failure;
}

int comparison_make(const struct specimen *specimen, const struct burst *burst, bool shares_lines,
                    double deadline, struct error *error)
{
    struct contest *contest = xcalloc(1, sizeof *contest);
    contest->course = (struct course){.specimen = specimen, .burst = burst};
    contest->study = specimen->body.study;
    course_open_counters(&contest->course);
    enter(contest, plain(VARIANT_ORIGINAL));
    enter_all(contest, shares_lines);
    const char *failure = prepare(contest, deadline);
    if (!failure && burst->complete && contest->course.iterations == burst->iterations)
        drop_counters(contest);
    double ample = (clock_now() + deadline) / 2;
    for (double last = 0;
         !failure && contest->rounds < MOST_ROUNDS && clock_now() + last < deadline;) {
        bool calm = contest->rounds && statistics_median(contest->noises, contest->rounds) < CALM;
        if (calm && contest->rounds >= (clock_now() < ample ? AMPLE_ROUNDS : FEWEST_ROUNDS + 2))
            break;
        last = -clock_now();
        failure = run_round(contest, deadline);
        last += clock_now();
    }
    bool enough = contest->rounds >= FEWEST_ROUNDS;
    if (enough)
        sum_up(contest);
    for (int i = 0; i < contest->count; i++) {
        assembler_close(&contest->contenders[i].copy);
        assembler_close(&contest->contenders[i].second);
    }
    free(contest);
    return enough    ? 0
           : failure ? error_set(error, "a copy of it does not run as it does: %s", failure)
                     : error_set(error,
                                 "there was no time to compare its variants; give more with --lab");
}
