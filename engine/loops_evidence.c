/* A study as the data model's places, and the sets that link those. */
#include "engine/loops.h"

#include "base/hash.h"
#include "engine/binding.h"
#include "engine/excuses.h"

#include <math.h>

/* Places that belong to one loop have its experiment in this column. */
#define STUDY "study"

struct scribe {
    struct desk *desk;
    const struct hot_loop *loop;
    const struct process *process;
    uint64_t place;
};

static void go_to(struct scribe *scribe, const char *class, const char *call,
                  struct source_frame source, uint64_t offset)
{
    const struct hot_loop *loop = scribe->loop;
    scribe->place = hash_text(hash_text(hash_add(loop->object, offset), class), call);
    evidence_add_place(scribe->desk->evidence,
                       (struct wire_place){scribe->place, 0, loop->object, offset, class, call,
                                           .function = source.function, .path = source.path,
                                           .line = (uint64_t)source.line});
}

static void put(const struct scribe *scribe, const char *name, double value, enum fold fold,
                const char *text)
{
    if (!isnan(value))
        evidence_add_value(scribe->desk->evidence, scribe->process->node,
                           (struct wire_value){scribe->process->facts.id, scribe->place, name,
                                               value, scribe->loop->study.experiment, .coverage = 1,
                                               .fold = fold, .text = text});
}

/* The same on every rank. */
static void put_fact(const struct scribe *scribe, const char *name, double value)
{
    put(scribe, name, value, FOLD_MAX, NULL);
}

/* Whether the instruction has what that variant would take away. What steers the loop must stay, so
 * a chain may lead through a load that does, and the contention for an atomic is not timed. */
static bool calls_for(const struct study *study, const struct studied *code, enum variant_kind kind)
{
    switch (kind) {
    case VARIANT_NO_DIVIDE:
        return code->divides;
    case VARIANT_NO_REDUCTION:
        return code->chases;
    case VARIANT_PREDICTABLE:
        return code->mispredictions > 0;
    case VARIANT_BESIDE:
        return study->threaded && strncmp(code->text, "lock", strlen("lock")) == 0;
    default:
        return true;
    }
}

/* A variant that was not made is unknown, unless it would have been the loop itself. */
static double ratio_of(const struct study *study, enum variant_kind kind, int variable)
{
    for (uint32_t i = 0; i < study->variant_count; i++)
        if (study->variants[i].kind == kind && study->variants[i].variable == variable)
            return study->variants[i].ratio;
    for (const struct studied *code = study->code; code < study->code + study->count; code++)
        if (code->inner && calls_for(study, code, kind))
            return NAN;
    return variable == NO_VARIABLE ? 1 : NAN;
}

static void put_loop(const struct scribe *scribe, double seconds, const char *remark)
{
    static const char *const ratios[VARIANT_KINDS] = {
        [VARIANT_MEMORY] = "memory_only",        [VARIANT_ARITHMETIC] = "arithmetic_only",
        [VARIANT_CONTROL] = "control_only",      [VARIANT_L1] = "in_l1",
        [VARIANT_NO_DIVIDE] = "without_divides", [VARIANT_NO_REDUCTION] = "without_chains",
        [VARIANT_PREDICTABLE] = "predictable",   [VARIANT_BESIDE] = "beside_thread"};
    const struct study *study = &scribe->loop->study;
    put(scribe, "time", seconds, FOLD_SUM, NULL);
    for (int kind = VARIANT_ORIGINAL + 1; kind < VARIANT_KINDS; kind++)
        put_fact(scribe, ratios[kind], ratio_of(study, (enum variant_kind)kind, NO_VARIABLE));
    put_fact(scribe, STUDY, (double)study->experiment);
    put_fact(scribe, "noise", study->noise);
    put_fact(scribe, "iteration_time", study->iteration_seconds);
    put_fact(scribe, "burst", study->iterations);
    put_fact(scribe, "cache_line", study->caches.line);
    put_fact(scribe, "scalar_operations", study->scalar_operations);
    put_fact(scribe, "vector_operations", study->vector_operations);
    put_fact(scribe, "inner_branches", study->inner_branches);
    put_fact(scribe, "sums", study->sums);
    double chasing = 0;
    for (uint32_t i = 0; i < study->count; i++)
        chasing += study->code[i].chases;
    put_fact(scribe, "chasing_loads", chasing);
    if (remark)
        put(scribe, "remark", 1, FOLD_MAX, remark);
}

struct table loop_accesses(const struct hot_loop *loop, struct model *model)
{
    struct table accesses = {0};
    const struct studied *code = loop->study.code;
    for (uint32_t i = 0; i < loop->study.count; i++) {
        if (!(outcomes_all(code[i].outcomes[0]) > 0))
            continue;
        struct source_frame source = loop_source(loop, model->frames, i);
        const char *variable = loop_variable(loop, model, code[i].variable);
        struct loop_access *access = table_ensure(
            &accesses,
            hash_add(hash_text((uint64_t)source.line, source.function), (uint64_t)code[i].variable),
            sizeof *access);
        if (!access->variable || outcomes_missed(code[i].outcomes[0]) >
                                     outcomes_missed(code[access->instruction].outcomes[0]))
            access->instruction = i;
        access->variable = variable;
        access->shared += code[i].shared;
        for (int level = 0; level < MOST_LEVELS; level++)
            for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
                access->outcomes[level][outcome] += code[i].outcomes[level][outcome];
    }
    return accesses;
}

static void put_access(struct scribe *scribe, const struct loop_access *access)
{
    static const char *const names[OUTCOME_COUNT] = {"hits", "cold_misses", "capacity_misses",
                                                     "conflict_misses"};
    const struct hot_loop *loop = scribe->loop;
    const struct study *study = &loop->study;
    const struct studied *worst = &study->code[access->instruction];
    double iterations = loop->seconds / study->iteration_seconds;
    go_to(scribe, "Access", access->variable,
          loop_source(loop, scribe->desk->frames, access->instruction), worst->address);
    put_fact(scribe, STUDY, (double)study->experiment);
    put(scribe, "variable", 1, FOLD_MAX, access->variable);
    for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        put_fact(scribe, names[outcome], round(iterations * access->outcomes[0][outcome]));
    double later = 0;
    for (size_t level = 1; level < study->caches.count; level++)
        later = fmax(later, access->outcomes[level][OUTCOME_CONFLICT]);
    put_fact(scribe, "later_conflict_misses", round(iterations * later));
    put_fact(scribe, "last_level_misses",
             round(iterations * outcomes_missed(access->outcomes[study->caches.count - 1])));
    put_fact(scribe, "shared_accesses", round(iterations * access->shared));
    put_fact(scribe, "width", worst->width);
    put_fact(scribe, "stride", worst->stride);
    put_fact(scribe, "reuse_distance", worst->reuse);
    put_fact(scribe, "in_l1",
             worst->variable == NO_VARIABLE ? NAN : ratio_of(study, VARIANT_L1, worst->variable));
}

static void put_operation(struct scribe *scribe, uint32_t index)
{
    const struct studied *studied = &scribe->loop->study.code[index];
    bool divides = studied->divides && !studied->steers;
    if (!divides && !studied->carries && !(studied->mispredictions > 0))
        return;
    go_to(scribe, "Operation", NULL, loop_source(scribe->loop, scribe->desk->frames, index),
          studied->address);
    put_fact(scribe, STUDY, (double)scribe->loop->study.experiment);
    put(scribe, "divides", divides && studied->inner, FOLD_SUM, NULL);
    put(scribe, "chained", studied->carries, FOLD_SUM, NULL);
    put(scribe, "mispredictions", studied->mispredictions, FOLD_SUM, NULL);
}

/* The rank that was captured also stands for those that are pooled. */
void loop_add_evidence(struct desk *desk, const struct hot_loop *loop, const struct step *step)
{
    struct scribe scribe = {desk, loop, loop->process, 0};
    char *remark =
        excuses_at(desk->options->excuses, loop->place.path, loop->first_line, loop->last_line);
    double rest = loop->seconds;
    go_to(&scribe, "Loop", NULL, loop->place, loop->study.code[loop->study.head].address);
    VEC_EACH (rank, step->ranks) {
        scribe.process = (*rank)->process;
        double seconds = (*rank)->number == POOL_RANK || scribe.process == loop->process
                             ? 0
                             : loop_seconds_on(loop, desk->model, scribe.process, NULL);
        if (seconds > 0)
            put_loop(&scribe, seconds, remark);
        rest -= seconds;
    }
    scribe.process = loop->process;
    put_loop(&scribe, rest, remark);
    free(remark);
    struct table accesses = loop_accesses(loop, desk->model);
    TABLE_EACH (const struct loop_access, access, accesses)
        put_access(&scribe, access);
    table_free_values(&accesses);
    for (uint32_t i = 0; i < loop->study.count; i++)
        put_operation(&scribe, i);
}

static double study_of(const struct model *model, const struct place *place)
{
    const size_t *number = table_get(&model->evidence->column_index, hash_text(0, STUDY));
    return number ? cell_of(&place->whole->cells, *number - 1)->value : 0;
}

/* Those of a loop, or of a function. On one rank, a function has that rank's part of its loops. */
static struct asl_value parts_of(struct model *model, const struct place *owner, const char *class)
{
    bool of_loop = strcmp(owner->class, "Loop") == 0;
    VEC(struct asl_value) parts = {0};
    TABLE_EACH (const struct place, place, owner->step->places) {
        if (strcmp(place->class, class) != 0 ||
            (of_loop ? study_of(model, place) != study_of(model, owner)
                     : place->frame.key != owner->key))
            continue;
        if (of_loop || !owner->rank)
            VEC_PUSH(parts, asl_object(place));
        else
            VEC_EACH (part, place->ranks)
                if ((*part)->rank == owner->rank)
                    VEC_PUSH(parts, asl_object(*part));
    }
    struct asl_set set = {parts.count,
                          arena_copy(&model->arena, parts.items, parts.count * sizeof *parts.items),
                          NULL};
    VEC_FREE(parts);
    return asl_set(arena_copy(&model->arena, &set, sizeof set));
}

struct asl_value accesses_of_loop(struct model *model, const void *object)
{
    return parts_of(model, object, "Access");
}

struct asl_value operations_of_loop(struct model *model, const void *object)
{
    return parts_of(model, object, "Operation");
}

struct asl_value loops_of_function(struct model *model, const void *object)
{
    static const struct asl_set none;
    bool any = table_get(&model->evidence->column_index, hash_text(0, STUDY));
    return any ? parts_of(model, object, "Loop") : asl_set(&none);
}
