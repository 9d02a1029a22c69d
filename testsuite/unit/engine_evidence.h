/* An engine without a program, fed with made-up wire records. Its binary does not exist, so a place
 * is known by its offset, which is also its key. */
#pragma once

#include "asl_support.h"
#include "engine/gaps.h"
#include "engine/planner.h"
#include "strategies/strategies.h"

enum { WORLD = 77, OBJECT = 1, WINDOW_EXPERIMENT = 3, STRATUM = 8, CALLS = 100 };
enum { RECV = 0x100, OTHER_RECV, THIRD_RECV, BARRIER, HOT = 0x200, EXTRA, THIRD };

static const double LIFETIME = 10;

static struct {
    struct asl_program *program;
    struct evidence evidence;
    struct binding *binding;
    struct frames *frames;
    struct model *model;
    struct hypotheses hypotheses;
    struct planner planner;
    struct experiment experiment;
    struct link link;
} engine;

/* Hands the queued records to the engine. */
static inline void take_records(void)
{
    struct link link = {.socket = -1, .in = engine.link.out};
    engine.link.out = (struct bytes){0};
    enum wire_type type;
    struct reader frame;
    while (link_next(&link, WIRE_LIMIT, &type, &frame))
        assert_true(evidence_take(&engine.evidence, 0, type, frame));
    link_close(&link);
}

/* With `call` NULL it is a function. */
static inline void add_place(uint64_t key, const char *call, enum call_kind kind)
{
    wire_put_place(&engine.link, &(struct wire_place){.key = key,
                                                      .object = OBJECT,
                                                      .address = key,
                                                      .class = call ? "MpiSite" : NULL,
                                                      .call = call,
                                                      .kind = kind});
}

/* `properties` is a file to add to the library, or NULL. */
static inline void start_engine(int ranks, const char *properties)
{
    engine.program = load_library(properties);
    engine.link.socket = -1;
    engine.frames = frames_create();
    engine.binding = binding_create(engine.program, &engine.evidence, NULL);
    assert_non_null(engine.binding);
    engine.hypotheses = (struct hypotheses){.program = engine.program,
                                            .strategy = strategy_find("auto"),
                                            .settings = settings_read(engine.program, NAN),
                                            .binding = engine.binding};
    engine.planner = (struct planner){.hypotheses = &engine.hypotheses, .overhead = 0.02};
    evidence_add_node(&engine.evidence, "node");
    wire_put_object(&engine.link, &(struct wire_object){OBJECT, "/nonexistent/solver", NULL});
    for (uint64_t rank = 0; rank < (uint64_t)ranks; rank++)
        wire_put_process(&engine.link, &(struct wire_process){.id = rank,
                                                              .program = "solver",
                                                              .world = WORLD,
                                                              .rank = rank,
                                                              .size = (uint64_t)ranks,
                                                              .phase = PHASE_FINALIZED,
                                                              .ended = END_EXITED,
                                                              .lifetime = LIFETIME,
                                                              .threads = 1});
    add_place(RECV, "MPI_Recv", KIND_PointToPoint);
    add_place(OTHER_RECV, "MPI_Recv", KIND_PointToPoint);
    add_place(THIRD_RECV, "MPI_Recv", KIND_PointToPoint);
    add_place(BARRIER, "MPI_Barrier", KIND_Group);
    for (uint64_t function = HOT; function <= THIRD; function++)
        add_place(function, NULL, 0);
}

static inline int stop_engine(void **state)
{
    experiment_free(&engine.experiment);
    planner_free(&engine.planner);
    hypotheses_clear(&engine.hypotheses);
    model_destroy(engine.model);
    binding_destroy(engine.binding);
    frames_destroy(engine.frames);
    evidence_free(&engine.evidence);
    link_close(&engine.link);
    asl_program_destroy(engine.program);
    memset(&engine, 0, sizeof engine);
    return free_memory(state);
}

#define ENGINE_CASE(name) cmocka_unit_test_teardown(name, stop_engine)

static inline void add_count(int rank, uint64_t place, const char *attribute, double value)
{
    wire_put_value(&engine.link, &(struct wire_value){(uint64_t)rank, place, attribute, value,
                                                      CENSUS_EXPERIMENT, .coverage = 1});
}

/* The census of a site whose messages are few and small. */
static inline void add_site(int rank, uint64_t site, double seconds)
{
    static const char *const zeros[] = {"bytes_opposite", "bytes_sent", "bytes_delivered",
                                        "failed_polls", "polling_time"};
    add_count(rank, site, "time", seconds);
    add_count(rank, site, "calls", CALLS);
    add_count(rank, site, "transfers", CALLS);
    add_count(rank, site, "bytes", CALLS * 512);
    for (size_t i = 0; i < COUNT_OF(zeros); i++)
        add_count(rank, site, zeros[i], 0);
}

/* What a pattern found in a share of the site's calls; `blind` seconds were not like those. */
static inline void add_scaled(int rank, uint64_t site, const char *pattern, double value,
                              double coverage, double blind)
{
    wire_put_value(&engine.link,
                   &(struct wire_value){(uint64_t)rank, site, pattern, value, WINDOW_EXPERIMENT,
                                        coverage, (uint64_t)(coverage * CALLS), blind,
                                        .fold = FOLD_SUM});
}

static inline int pattern_index(const char *name)
{
    size_t i = 0;
    while (i < engine.program->pattern_count && strcmp(engine.program->patterns[i].name, name) != 0)
        i++;
    assert_true(i < engine.program->pattern_count);
    return (int)i;
}

/* Of the late senders at a site. */
static inline void add_blame(uint64_t site, int late, enum blame_kind kind, uint64_t place,
                             double seconds, double variance)
{
    wire_put_blame(&engine.link,
                   &(struct wire_blame){WORLD, site, (uint64_t)pattern_index("late_sender"),
                                        STRATUM, kind, (uint64_t)late, place, seconds, variance,
                                        WINDOW_EXPERIMENT});
}

/* A rank spends all its time at a site waiting for a late one, and every call was compared. */
static inline void add_wait(int rank, uint64_t site, int late, double seconds)
{
    add_site(rank, site, seconds);
    add_scaled(rank, site, "late_sender", seconds, 1, 0);
    add_blame(site, late, BLAME_TOTAL, 0, seconds, 0);
    add_blame(site, late, BLAME_OBSERVED, 0, seconds, 0);
}

/* The seconds that samples of 10 ms saw the late rank and the waiting one in a function. */
static inline void add_samples(uint64_t site, int late, uint64_t function, double late_seconds,
                               double waiting_seconds)
{
    add_blame(site, late, BLAME_CPU, function, late_seconds, 0.01 * late_seconds);
    add_blame(site, late, BLAME_CPU, function, -waiting_seconds, 0.01 * waiting_seconds);
}

static inline void evaluate_evidence(void)
{
    take_records();
    model_destroy(engine.model);
    engine.model = model_create(&engine.evidence, engine.frames, LIFETIME);
    hypotheses_evaluate(&engine.hypotheses, engine.model);
}

static inline const struct hypothesis *hypothesis_at(const char *property, uint64_t site)
{
    VEC_EACH (entry, engine.hypotheses.current)
        if ((*entry)->place && (*entry)->place->frame.offset == site &&
            strcmp(engine.program->properties[(*entry)->property].name, property) == 0)
            return *entry;
    fail_msg("%s was not tried at the site", property);
    abort();
}
