#include "agents/lab/burst.h"

#include "agents/lab/caches.h"
#include "agents/lab/predictor.h"
#include "agents/lab/tracer.h"
#include "agents/lab/variables.h"
#include "base/clock.h"

#include <math.h>

enum {
    MOST_RECORDS = 12 << 20,
    LEAST_RECORDS = 200000, /* of warming up, in a nest that is soon over */
    MOST_PASSES = 16,
    MOST_BRANCHES = 400000, /* that the predictor sees, before the count and during it */
    LEAST_PAGES = 8 << 10,
    MOST_PAGES = 64 << 10,
    STILL = 128, /* an access moves if it changes its line once in so many times */
    MARKED_ITERATION = 4,
    NEAR_ITERATIONS = 8,
};

struct track {
    uint64_t low, high, last;
    uint64_t marked; /* its last address at the end of an early iteration */
    int64_t stride;
    struct counts {
        struct tally tally;
        uint64_t times, repeats, stays, changes; /* repeats of the stride, changes of the line */
        int64_t usual, votes;
        uint64_t taken, predicted, mispredicted;
    } counts;
};

struct follower {
    struct specimen *specimen;
    struct burst *burst;
    struct simulator *simulator;
    struct predictor predictor;
    struct track tracks[MOST_CODE];
    struct table pages;
    uint64_t recent_pages[PAGE];
    uint64_t records, iterations, counted, branches, most_pages;
    double start, seconds;
    bool warm, first_pass;
};

static void start_counting(struct follower *follower)
{
    for (int i = 0; i < follower->specimen->body.count; i++)
        follower->tracks[i].counts = (struct counts){0};
    follower->counted = follower->branches = 0;
    follower->specimen->body.study->pattern_length = 0;
}

static void visit(struct follower *follower, uint64_t address)
{
    uint64_t page = address / PAGE, *recent = &follower->recent_pages[(page ^ page / PAGE) % PAGE];
    if (*recent == page)
        return;
    *recent = page;
    if (table_get(&follower->pages, page))
        return;
    table_put(&follower->pages, page, follower);
    if (replica_touch(&follower->specimen->replica, page * PAGE))
        VEC_PUSH(follower->burst->visits, (struct visit){page * PAGE, follower->iterations});
}

static void follow_access(struct follower *follower, struct track *track, uint64_t address,
                          unsigned width)
{
    struct counts *counts = &track->counts;
    struct study *study = follower->specimen->body.study;
    int64_t stride = (int64_t)(address - track->last);
    if ((address ^ track->last) >= PAGE)
        visit(follower, address);
    counts->times++;
    counts->repeats += stride == track->stride;
    counts->stays += !stride;
    counts->changes += (address ^ track->last) >= LINE;
    counts->usual = counts->votes ? counts->usual : stride; /* a vote for the majority */
    counts->votes += stride == counts->usual ? 1 : -1;
    track->low = !track->high || address < track->low ? address : track->low;
    track->high = address + width > track->high ? address + width : track->high;
    track->last = address;
    track->stride = stride;
    enum outcome outcome = simulator_access(follower->simulator, address, width, &counts->tally);
    if (study->pattern_length < PATTERN_LENGTH)
        study->pattern[study->pattern_length++] =
            (struct touch){address, outcome, (uint64_t)(track - follower->tracks)};
}

static void follow_branch(struct follower *follower, unsigned index, bool taken)
{
    struct counts *counts = &follower->tracks[index].counts;
    counts->times++;
    counts->taken += taken;
    if (follower->branches++ < MOST_BRANCHES) {
        counts->predicted++;
        counts->mispredicted += !predictor_foresees(&follower->predictor, index, taken);
    }
}

/* The first third of a long pass warms the caches up. */
static bool read_records(void *context, const uint64_t *records, size_t count)
{
    struct follower *follower = context;
    const struct specimen *specimen = follower->specimen;
    double progress =
        fmax(fmax((double)follower->records / MOST_RECORDS,
                  (double)follower->pages.entries.count / (double)follower->most_pages),
             (clock_now() - follower->start) / follower->seconds);
    if (follower->first_pass && !follower->warm && progress > 1.0 / 3 &&
        count > LEAST_RECORDS / 8) {
        follower->warm = true;
        start_counting(follower);
    }
    for (const uint64_t *record = records; record < records + count; record++) {
        unsigned index = record_index(*record);
        const struct operation *operation =
            &specimen->body.operations[index == ITERATION_RECORD ? 0 : index];
        if (index == ITERATION_RECORD) {
            follower->iterations += follower->first_pass;
            follower->counted++;
            for (int i = 0; follower->iterations == MARKED_ITERATION && i < specimen->body.count;
                 i++)
                follower->tracks[i].marked = follower->tracks[i].last;
        } else if (operation->memory) {
            follow_access(follower, &follower->tracks[index],
                          record_address(*record, operation, specimen->strands),
                          operation->facts->width);
        } else {
            follow_branch(follower, index, *record & 1);
        }
    }
    follower->records += count;
    return progress < 1;
}

static bool overlap(const struct track *a, const struct track *b)
{
    return a->high && b->high && a->low < b->high && b->low < a->high;
}

/* Accesses are to one variable if that is known, or else if their addresses overlap. */
static void find_variables(const struct follower *follower)
{
    const struct body *body = &follower->specimen->body;
    struct study *study = body->study;
    uint64_t starts[MOST_VARIABLES] = {0};
    for (int i = 0; i < body->count; i++) {
        const struct track *track = &follower->tracks[i];
        struct variable variable;
        int8_t *own = &study->code[i].variable;
        for (int k = 0; k < i && *own == NO_VARIABLE; k++)
            if (overlap(track, &follower->tracks[k]))
                *own = study->code[k].variable;
        if (!track->high || *own != NO_VARIABLE)
            continue;
        uint64_t start = variables_name(follower->specimen, track->last, &variable);
        for (uint32_t k = 0; k < study->variable_count; k++)
            if (start ? starts[k] == start
                      : body->operations[i].fixed &&
                            strcmp(study->variables[k].name, variable.name) == 0)
                *own = (int8_t)k;
        if (*own == NO_VARIABLE && study->variable_count < MOST_VARIABLES) {
            starts[study->variable_count] = start;
            study->variables[study->variable_count] = variable;
            *own = (int8_t)study->variable_count++;
        }
    }
}

static void describe(const struct follower *follower, int index)
{
    const struct counts *counts = &follower->tracks[index].counts;
    struct operation *operation = &follower->specimen->body.operations[index];
    struct studied *facts = operation->facts;
    double each = 1 / fmax((double)follower->counted, 1), times = (double)counts->times;
    for (int level = 0; level < MOST_LEVELS; level++)
        for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            facts->outcomes[level][outcome] = each * (double)counts->tally.outcomes[level][outcome];
    facts->stride =
        operation->memory && 2 * counts->repeats > counts->times ? (double)counts->usual : NAN;
    facts->reuse = simulator_reuse(follower->simulator, &counts->tally);
    facts->mispredictions =
        each * times * (double)counts->mispredicted / fmax((double)counts->predicted, 1);
    follower->burst->taken[index] = (double)counts->taken / fmax(times, 1);
    operation->moves = STILL * counts->changes > counts->times;
    operation->stays = 2 * counts->stays > counts->times;
}

/* A load that follows a store through memory, a few iterations behind, makes a chain. */
static void find_feeding(const struct follower *follower)
{
    const struct body *body = &follower->specimen->body;
    OPERATIONS_EACH (store, body) {
        OPERATIONS_EACH (load, body) {
            double stride = store->facts->stride,
                   lead = (double)(int64_t)(follower->tracks[store - body->operations].marked -
                                            follower->tracks[load - body->operations].marked) /
                          stride;
            store->feeds |= store->stores && load->loads && store->facts->inner &&
                            load->facts->inner && load->facts->stride == stride && lead >= 1 &&
                            lead <= NEAR_ITERATIONS && lead == trunc(lead);
        }
    }
}

/* A variant stores wrong values, which must not come back to steer it. */
static void pin_stores(const struct follower *follower)
{
    struct body *body = &follower->specimen->body;
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < body->count; i++) {
            struct operation *store = &body->operations[i];
            for (int k = 0;
                 store->stores && !store->facts->steers && !store->pinned && k < body->count; k++) {
                const struct operation *load = &body->operations[k];
                store->pinned = load->loads && load->facts->steers &&
                                !(load->fixed && store->fixed) &&
                                overlap(&follower->tracks[i], &follower->tracks[k]);
                changed |= store->pinned;
            }
        }
        body_slice(body);
    }
}

static enum ending follow(struct follower *follower, uint64_t iterations)
{
    /* The reader stops at the time limit; this one is for a nest that makes no record. */
    return tracer_run(&follower->specimen->body, follower->specimen->strands, iterations,
                      read_records, follower, 2 * follower->seconds);
}

int burst_follow(struct burst *burst, struct specimen *specimen, double seconds,
                 struct error *error)
{
    struct study *study = specimen->body.study;
    struct follower *follower = xcalloc(1, sizeof *follower);
    uint64_t pages = study->caches.levels[study->caches.count - 1].size / PAGE * 5 / 4;
    follower->specimen = specimen;
    follower->burst = burst;
    follower->simulator = simulator_create(&study->caches);
    follower->most_pages = pages < LEAST_PAGES  ? LEAST_PAGES
                           : pages > MOST_PAGES ? MOST_PAGES
                                                : pages;
    follower->start = clock_now();
    follower->seconds = seconds;
    follower->first_pass = true;
    enum ending ending = follow(follower, specimen->strands->iterations);
    burst->iterations = follower->iterations - (ending != ENDING_RETURNED && follower->iterations);
    burst->complete =
        ending == ENDING_RETURNED &&
        (specimen->strands->complete || follower->iterations < specimen->strands->iterations);
    follower->first_pass = false;
    follower->warm &= follower->counted > follower->iterations / 8;
    /* A nest that is hot and soon over is run again and again. */
    for (int pass = 1; burst->complete && !follower->warm && pass < MOST_PASSES; pass++) {
        follower->warm = follower->records >= LEAST_RECORDS;
        start_counting(follower);
        follow(follower, burst->iterations);
    }
    study->iterations = (double)follower->counted;
    for (int i = 0; i < specimen->body.count; i++)
        describe(follower, i);
    find_variables(follower);
    find_feeding(follower);
    pin_stores(follower);
    simulator_destroy(follower->simulator);
    table_free(&follower->pages);
    free(follower);
    return burst->iterations && study->iterations > 0
               ? 0
               : error_set(error, "a copy of it does not run as it does");
}
