#include "engine/profiles.h"

#include "agents/wire/counters.h"
#include "base/hash.h"
#include "engine/counts.h"
#include "engine/place_ids.h"

#include <string.h>

/* Shares: of a step's core time for a call path, and of an event's total for a line. */
static const double LEAST_PATH = 5e-4, LEAST_LINE = 0.01;
/* A reading replaces the one before until the run, plus a head start, has grown by this share. */
static const double SLOT_GROWTH = 0.03, HEAD_START = 4;

struct way {
    struct frame_list path;
    const char *call;
    double seconds;
};

static void add_way(struct table *ways, struct frame_list path, const char *call, double seconds)
{
    uint64_t key = hash_text(0, call);
    for (size_t i = 0; i < path.count; i++)
        key = hash_add(key, path.items[i].key);
    struct way *way = table_ensure(ways, key, sizeof *way);
    *way = (struct way){way->seconds > seconds ? way->path : path, call, way->seconds + seconds};
}

/* A site's traces give the shares of its callers. */
static void add_site(struct table *ways, const struct place *site, double seconds)
{
    double traced = 0;
    VEC_EACH (route, site->routes)
        traced += route->seconds;
    VEC_EACH (route, site->routes)
        if (traced > 0)
            add_way(ways, route->path, site->call, seconds * route->seconds / traced);
    if (!(traced > 0))
        add_way(ways, (struct frame_list){&site->frame, 1}, site->call, seconds);
}

static size_t column_named(const struct model *model, const char *name)
{
    const size_t *number = table_get(&model->evidence->column_index, hash_text(0, name));
    return number ? *number - 1 : COLUMN_LIMIT;
}

static void add_function(struct table *ways, struct model *model, const struct place *function)
{
    double seconds =
               place_time(model, function) + cell_of(&function->cells, model->blocked_time)->value,
           sampled = 0;
    VEC_EACH (route, function->routes)
        sampled += route->seconds;
    VEC_EACH (route, function->routes)
        if (sampled > 0)
            add_way(ways, frames_of(model->frames, route->address), NULL,
                    seconds * route->seconds / sampled);
}

void profile_put(struct db *db, struct table *ids, struct model *model, const struct step *step)
{
    struct table ways = {0};
    size_t waiting = column_named(model, "wait_time");
    TABLE_EACH (const struct place, function, step->functions)
        add_function(&ways, model, function);
    TABLE_EACH (const struct place, site, step->sites)
        add_site(&ways, site, place_time(model, site));
    TABLE_EACH (const struct place, site, step->places)
        if (strcmp(site->class, "ThreadSite") == 0)
            add_site(&ways, site, cell_of(&site->cells, waiting)->value);
    double rest = 0;
    TABLE_EACH (const struct way, way, ways) {
        if (way->seconds >= LEAST_PATH * step->core_time)
            db_put_way(db, &(struct db_way){step->id, id_of_path(ids, way->path), way->call,
                                            way->seconds});
        else
            rest += way->seconds;
    }
    if (rest > 0)
        db_put_way(db, &(struct db_way){step->id, .seconds = rest});
    table_free_values(&ways);
}

/* Without columns, it is the time. */
static double amount_at(const struct model *model, const struct place *place,
                        const struct count_columns *columns)
{
    if (columns)
        return place->function
                   ? fmax(counts_at(&place->cells, &place->step->cells, *columns).value, 0)
                   : 0;
    return place->function || table_get(&place->step->sites, place->key) == place
               ? place_time(model, place) + cell_of(&place->cells, model->blocked_time)->value
               : 0;
}

static void put_event(struct db *db, struct table *ids, const struct model *model,
                      struct db_reading reading, const struct count_columns *columns)
{
    double total = 0;
    VEC_EACH (step, model->steps)
        TABLE_EACH (const struct place, place, (*step)->places)
            total += amount_at(model, place, columns);
    if (!(total > 0))
        return;
    VEC_EACH (step, model->steps) {
        TABLE_EACH (const struct place, place, (*step)->places) {
            reading.value = amount_at(model, place, columns);
            reading.place = reading.value >= LEAST_LINE * total ? id_of_place(ids, place) : 0;
            if (reading.place)
                db_put_reading(db, &reading);
        }
    }
    reading.place = 0;
    reading.value = total;
    db_put_reading(db, &reading);
}

void readings_put(struct db *db, struct table *ids, struct model *model)
{
    struct db_reading reading = {(int)(log1p(fmax(model->wall_time, 0) / HEAD_START) / SLOT_GROWTH),
                                 .event = READING_TIME, .moment = model->wall_time};
    db_clear_slot(db, reading.slot);
    put_event(db, ids, model, reading, NULL);
    const struct evidence *evidence = model->evidence;
    for (size_t i = 0; i < evidence->columns.count; i++) {
        const char *name = evidence->columns.items[i];
        size_t seen = column_named(model, arena_printf(&model->arena, "%s" SEEN_SUFFIX, name));
        if (strncmp(name, EVENT_PREFIX, strlen(EVENT_PREFIX)) != 0 || seen == COLUMN_LIMIT)
            continue;
        size_t lacked = column_named(model, arena_printf(&model->arena, "%s" LACKED_SUFFIX, name));
        reading.event = name + strlen(EVENT_PREFIX);
        put_event(db, ids, model, reading,
                  &(struct count_columns){i, seen, lacked, column_named(model, COUNTABLE_TIME)});
    }
}
