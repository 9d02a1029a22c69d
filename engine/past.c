#include "engine/past.h"

#include "base/clock.h"
#include "db/archive.h"
#include "engine/appraisal.h"
#include "engine/stream.h"

struct past {
    struct db *db;
    const struct asl_program *program;
    const int64_t *later;
    int64_t run;     /* 0 before the search for it, and -1 if there is none */
    double next_try; /* after the database was held */
    struct appraisal appraisal;
    struct reader_state reader;
    struct asl_host host;
    struct table places;
};

struct past *past_create(struct db *db, const struct asl_program *program, const int64_t *run)
{
    struct past *past = xcalloc(1, sizeof *past);
    *past = (struct past){.db = db, .program = program, .later = run};
    return past;
}

void past_destroy(struct past *past)
{
    if (!past)
        return;
    VEC_FREE(past->reader.readings);
    table_free(&past->reader.sets);
    table_free(&past->places);
    appraisal_close(&past->appraisal);
    free(past);
}

/* A place whose line has moved is found if its function has no other like it. */
static void index_places(struct past *past)
{
    VEC_EACH (step, past->appraisal.model->steps) {
        TABLE_EACH (struct place, place, (*step)->places) {
            table_put(&past->places, place_name_key(place, true), place);
            bool alone =
                !table_get(&past->places, place_name_key(place, false)) && !place->function;
            table_put(&past->places, place_name_key(place, false), alone ? (void *)place : past);
        }
    }
}

static bool load(struct past *past)
{
    struct appraisal *appraisal = &past->appraisal;
    struct db_archive archive;
    bool loaded =
        db_read_archive(past->db, past->run, &archive, NULL) == 0 &&
        appraisal_open(appraisal,
                       &(struct search_options){.program = past->program, .threshold = NAN},
                       past->db, &past->run, NULL) == 0 &&
        stream_read(&appraisal->evidence, appraisal->frames, past->program, archive.stream, NULL) ==
            0;
    if (loaded) {
        appraisal->model =
            model_create(&appraisal->evidence, appraisal->frames, archive.wall_seconds);
        hypotheses_prepare(&appraisal->hypotheses, appraisal->model);
        past->reader = hypotheses_reader(&appraisal->hypotheses);
        past->host = attributes_host(&past->reader);
        index_places(past);
    }
    db_archive_free(&archive);
    return loaded;
}

const struct model *past_choose(struct past *past, int64_t run)
{
    past->run = run;
    past->run = load(past) ? run : -1;
    return past->run > 0 ? past->appraisal.model : NULL;
}

static void find(struct past *past)
{
    static const double RETRY = 0.5;
    past->run = db_earlier_run(past->db, *past->later);
    if (!past->run || !load(past))
        past->run = db_is_held(past->db) ? 0 : -1;
    past->next_try = clock_now() + RETRY;
}

const struct asl_host *past_host(struct past *past)
{
    if (past && !past->run && clock_now() >= past->next_try)
        find(past);
    if (!past || past->run <= 0)
        return NULL;
    past->reader.readings.count = 0;
    return &past->host;
}

static const struct step *step_like(const struct past *past, const struct step *step)
{
    const struct model *model = past->appraisal.model;
    return (size_t)step->id <= model->steps.count ? model->steps.items[step->id - 1] : NULL;
}

static const struct place *place_like(const struct past *past, const struct place *place)
{
    const struct place *found = table_get(&past->places, place_name_key(place, true));
    found = found ? found : table_get(&past->places, place_name_key(place, false));
    if (!found || found == (const void *)past)
        return NULL;
    VEC_EACH (part, found->ranks)
        if (place->rank && (*part)->rank->number == place->rank->number)
            return *part;
    return place->rank ? NULL : found;
}

const void *past_counterpart(struct past *past, const void *object, int class)
{
    const struct asl_program *program = past->program;
    if (class == asl_find_class(program, "Run"))
        return past->appraisal.model;
    if (class == asl_find_class(program, "Step"))
        return step_like(past, object);
    if (class == asl_find_class(program, "Process")) {
        const struct step *step = step_like(past, ((const struct rank *)object)->step);
        return step ? step_rank(step, ((const struct rank *)object)->number) : NULL;
    }
    return asl_is_a(program, class, asl_find_class(program, "Place")) ? place_like(past, object)
                                                                      : NULL;
}
