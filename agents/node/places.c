#include "agents/node/places.h"

#include "base/hash.h"

enum { TOLD_LIMIT = 1 << 17 }; /* past so many places, new call paths keep only their last steps */

bool place_is_news(struct agent *agent, uint64_t key)
{
    if (table_get(&agent->told, key))
        return false;
    table_put(&agent->told, key, agent);
    return true;
}

void tell_once(struct agent *agent, enum note_kind kind, const char *text)
{
    if (place_is_news(agent, hash_text(kind, text)))
        wire_put_note(&agent->link, &(struct wire_note){.kind = kind, .text = text});
}

void tell_lack(struct agent *agent, const char *name, const char *reason)
{
    if (place_is_news(agent, hash_text(hash_text(0, name), reason)))
        wire_put_lack(&agent->link, &(struct wire_lack){name, reason});
}

void place_tell_object(struct agent *agent, const struct object *object)
{
    if (object && place_is_news(agent, object->key))
        wire_put_object(&agent->link,
                        &(struct wire_object){object->key, object->path, object->build_id});
}

/* Whoever reads a spool file has not the user's binaries, so a site is known there only by what it
 * calls, and code by its binary's name. */
static struct wire_place coarsen(const struct object *object, struct wire_place place)
{
    if (place.class)
        return (struct wire_place){.class = place.class, .call = place.call, .kind = place.kind};
    return (struct wire_place){.function = object ? basename(object->path) : NULL};
}

uint64_t place_tell(struct agent *agent, const struct object *object, struct wire_place place)
{
    if (agent->spooling) {
        place = coarsen(object, place);
        object = NULL;
    }
    place.object = object ? object->key : 0;
    place.key = hash_add(hash_add(hash_add(place.parent, place.object), place.address), place.line);
    const char *texts[] = {place.class, place.call, place.label, place.function, place.path};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        place.key = texts[i] ? hash_text(place.key + i, texts[i]) : place.key;
    if (!place_is_news(agent, place.key))
        return place.key;
    place_tell_object(agent, object);
    wire_put_place(&agent->link, &place);
    return place.key;
}

size_t fold_system(struct frame *frames, size_t count)
{
    size_t end = 0;
    while (end < count && frames[end].object && frames[end].object->system)
        end++;
    if (!end)
        return 0;
    size_t named = strcmp(frames[0].object->path, "[vdso]") == 0 ? 0 : end - 1;
    while (named > 0 && (frames[named].object->role == ROLE_PROBE ||
                         (end == count && frames[named].object->role != ROLE_OTHER)))
        named--;
    frames[end - 1] = (struct frame){.object = frames[named].object};
    return end - 1;
}

uint64_t place_of_path(struct agent *agent, const struct frame *frames, size_t count)
{
    if (agent->spooling && count) {
        bool called = count > 1 && frames[0].object && frames[0].object->system;
        return place_tell(agent, frames[called].object, (struct wire_place){0});
    }
    if (agent->told.entries.count > TOLD_LIMIT && count > 3)
        count = 3;
    uint64_t key = 0;
    while (count--) {
        const struct frame *frame = &frames[count];
        key = place_tell(
            agent, frame->object,
            (struct wire_place){.parent = key, .address = frame->object ? frame->address : 0});
    }
    return key;
}

struct site *place_site(struct agent *agent, struct process *process, uint32_t index)
{
    const struct shared *shared = process->shared;
    while (process->sites.count <= index) {
        const struct shared_site *site = &shared->sites[process->sites.count % SITES];
        const char *path = shared_text(shared, site->object);
        uint64_t key =
            place_tell(agent, path ? objects_get(agent->objects, path) : NULL,
                       (struct wire_place){.address = site->address,
                                           .class = "MpiSite",
                                           .function = shared_text(shared, site->function),
                                           .path = shared_text(shared, site->path),
                                           .line = site->line,
                                           .call = call_name(site->call),
                                           .kind = call_kind(site->call)});
        VEC_PUSH(process->sites, (struct site){.key = key});
    }
    return &process->sites.items[index];
}
