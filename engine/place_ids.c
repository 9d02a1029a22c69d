#include "engine/place_ids.h"

#include "base/hash.h"
#include "db/write.h"

struct stored_place {
    struct db_place record;
    bool stored;
};

/* A function's line is its hottest, which may change. */
static int place_id(struct table *ids, uint64_t key, struct db_place record,
                    const struct frame *frame)
{
    struct stored_place *place = table_ensure(ids, key, sizeof *place);
    if (place->record.id && place->record.line == frame->line &&
        place->record.function == frame->function)
        return place->record.id;
    record.id = place->record.id ? place->record.id : (int)ids->entries.count;
    record.function = frame->function;
    record.path = frame->path;
    record.line = frame->line;
    record.object = frame->binary.path;
    record.build_id = frame->binary.build_id;
    record.offset = record.call ? frame->offset : frame->start;
    *place = (struct stored_place){record, false};
    return record.id;
}

int id_of_place(struct table *ids, const struct place *place)
{
    if (!place)
        return 0;
    return place_id(
        ids, hash_add(place->key, (uint64_t)place->step->id),
        (struct db_place){.kind = place->class, .call = place->call, .label = place->label},
        &place->whole->frame);
}

int id_of_path(struct table *ids, struct frame_list path)
{
    int parent = 0;
    for (size_t i = path.count; i-- > 0;) {
        const struct frame *frame = &path.items[i];
        uint64_t key = hash_add(hash_add(frame->key, (uint64_t)frame->line), (uint64_t)parent);
        parent = place_id(ids, key, (struct db_place){.kind = "Frame", .parent = parent}, frame);
    }
    return parent;
}

void place_ids_put(struct table *ids, struct db *db)
{
    TABLE_EACH (struct stored_place, place, *ids) {
        if (db && !place->stored)
            db_put_place(db, &place->record);
        place->stored = db;
    }
}
