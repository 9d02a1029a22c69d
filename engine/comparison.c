#include "engine/comparison.h"

#include "base/hash.h"
#include "db/archive.h"
#include "engine/changes.h"
#include "engine/past.h"
#include "engine/review.h"
#include "engine/series.h"

static const double LEAST_GROWTH = 0.005; /* of the longer run's core time */

static void add_times(struct db_comparison *comparison, struct table *growths,
                      const struct model *model, bool after)
{
    struct arena *arena = &comparison->arena;
    VEC_EACH (step, model->steps) {
        TABLE_EACH (const struct place, place, (*step)->places) {
            if (strcmp(place->class, "Function") != 0 && strcmp(place->class, "MpiSite") != 0)
                continue;
            const char *function = frame_name(&place->frame, arena);
            struct db_growth *growth = table_ensure(
                growths, hash_text(hash_text(0, place->call), function), sizeof *growth);
            growth->call = arena_strdup(arena, place->call);
            growth->function = arena_strdup(arena, function);
            *(after ? &growth->after : &growth->before) +=
                place_time(model, place) + cell_of(&place->cells, model->blocked_time)->value;
        }
    }
}

static int compare_growths(const void *left, const void *right)
{
    const struct db_growth *a = left, *b = right;
    double first = fabs(a->after - a->before), second = fabs(b->after - b->before);
    return (first < second) - (first > second);
}

static void find_growths(struct db_comparison *comparison, const struct model *before,
                         const struct model *after)
{
    struct table growths = {0};
    add_times(comparison, &growths, before, false);
    add_times(comparison, &growths, after, true);
    TABLE_EACH (const struct db_growth, growth, growths)
        if (fabs(growth->after - growth->before) >=
            LEAST_GROWTH * fmax(before->core_time, after->core_time))
            VEC_PUSH(comparison->growths, *growth);
    VEC_SORT(comparison->growths, compare_growths);
    table_free_values(&growths);
}

static int cores_of(const struct db_snapshot *snapshot)
{
    return snapshot->run.ranks * snapshot->run.threads;
}

static int review(struct db_comparison *comparison, const struct search_options *options,
                  struct db *db, struct error *error)
{
    bool swapped = cores_of(comparison->before) > cores_of(comparison->after);
    const struct db_snapshot *judged = swapped ? comparison->before : comparison->after;
    int64_t other = (swapped ? comparison->after : comparison->before)->run.id;
    struct db_archive archive;
    int result = db_read_archive(db, other, &archive, error);
    db_archive_free(&archive);
    result = result < 0 ? -1 : db_read_archive(db, judged->run.id, &archive, error);
    struct review_request request = {.snapshot = judged,
                                     .stream = archive.stream,
                                     .collector = "sounder search",
                                     .searcher = "sounder search",
                                     .earlier = other};
    struct review *review = result < 0 ? NULL : review_create(options, db, &request, error);
    if (review && (comparison->verdict = review_result(review, error))) {
        const struct model *models[] = {review->earlier, review->appraisal.model};
        find_growths(comparison, models[swapped], models[!swapped]);
        changes_find(comparison, models[swapped], models[!swapped]);
    }
    review_destroy(review);
    db_archive_free(&archive);
    return comparison->verdict ? 0 : -1;
}

int comparison_make(struct db_comparison *comparison, const struct search_options *options,
                    struct db *db, const int64_t runs[2], struct error *error)
{
    *comparison = (struct db_comparison){.before = db_read_run(db, runs[0], NULL, error)};
    if (!comparison->before || !(comparison->after = db_read_run(db, runs[1], NULL, error)))
        return -1;
    comparison->resized = cores_of(comparison->before) != cores_of(comparison->after);
    return review(comparison, options, db, error);
}

void comparison_free(struct db_comparison *comparison)
{
    db_snapshot_destroy(comparison->verdict);
    db_snapshot_destroy(comparison->before);
    db_snapshot_destroy(comparison->after);
    VEC_FREE(comparison->growths);
    VEC_FREE(comparison->changes);
    arena_free(&comparison->arena);
}

int comparison_add_paces(const struct asl_program *program, struct db *db, int64_t run,
                         struct bytes *series)
{
    struct past *past = past_create(db, program, &run);
    const struct model *model = past_choose(past, run);
    struct link link = {.socket = -1, .out = *series};
    if (model)
        series_write(model, &link);
    *series = link.out;
    past_destroy(past);
    return model ? 0 : -1;
}
