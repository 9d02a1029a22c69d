#include "engine/frames.h"

#include "agents/wire/system.h"
#include "base/hash.h"

#include <inttypes.h>

enum { DEPTH = 8 }; /* enough to tell a helper's callers apart, and to show the way to a cause */

static const char UNKNOWN_CALLER[] = "an unknown caller";

struct frames {
    struct symbols *symbols;
    struct arena arena;
    struct table lists; /* by address */
    struct table shapes;
};

struct frames *frames_create(void)
{
    struct frames *frames = xcalloc(1, sizeof *frames);
    frames->symbols = symbols_create();
    return frames;
}

void frames_destroy(struct frames *frames)
{
    if (!frames)
        return;
    symbols_destroy(frames->symbols);
    arena_free(&frames->arena);
    table_free(&frames->lists);
    table_free_values(&frames->shapes);
    free(frames);
}

struct symbols *frames_symbols(struct frames *frames)
{
    return frames->symbols;
}

/* A spool file has a binary's name in place of a function's. */
static bool is_sounders(const struct address *address)
{
    return binary_role(address->object ? address->binary.path : address->source.function) >=
           ROLE_PROBE;
}

/* Our own code is no place. It stands for a caller whose frame is gone. */
static struct frame frame_at(const struct address *address, struct source_frame source)
{
    if (is_sounders(address))
        return (struct frame){.foreign = true, .key = hash_text(0, UNKNOWN_CALLER)};
    return (struct frame){.function = source.function,
                          .path = source.path,
                          .line = source.line,
                          .foreign = address->class && !address->source.function &&
                                     (address->system || source.system),
                          .binary = address->binary,
                          .start = source.start,
                          .offset = address->offset,
                          .key = source.function ? hash_text(address->object, source.function)
                                                 : hash_add(address->object, source.start)};
}

/* Time in the vDSO is the reading of a clock. The user's little function around that is as much a
 * part of the library as the rest, and the line that asks for the time is what matters. */
static size_t resolve_path(struct frames *frames, const struct address *address, struct frame *out)
{
    bool clock = address->object && strcmp(address->binary.path, "[vdso]") == 0;
    const struct address *outermost = address;
    size_t count = 0;
    bool through_system = false;
    for (; address && count < DEPTH; address = address->caller) {
        outermost = address->object && !is_sounders(address) ? address : outermost;
        if (address->source.function) {
            out[count++] = frame_at(address, address->source);
            continue;
        }
        through_system |= address->system;
        if (!address->object || address->system)
            continue;
        const struct source_frame *sources;
        size_t found = symbols_frames(frames->symbols, address->binary, address->offset, &sources);
        for (size_t i = 0; i < found && count < DEPTH; i++) {
            bool is_main = sources[i].function && strcmp(sources[i].function, "main") == 0;
            bool timer = clock && sources[i].accessor && (i + 1 < found || address->caller) &&
                         sources[i].function && !is_main;
            clock = clock && sources[i].system;
            if (timer || (sources[i].system && address->caller))
                continue;
            out[count] = frame_at(address, sources[i]);
            out[count].inlined = i + 1 < found;
            /* A parallel region has the name of the function that starts it, and is one frame with
             * that. */
            if (through_system && count && out[count - 1].key == out[count].key)
                out[count - 1].inlined = out[count].inlined;
            else
                count++;
            through_system = false;
            if (is_main) /* what lies above is the C runtime's */
                return count;
        }
    }
    if (!count)
        out[count++] = frame_at(outermost, (struct source_frame){0});
    return count;
}

struct frame_list frames_of(struct frames *frames, const struct address *address)
{
    struct frame_list *list = table_get(&frames->lists, address->key);
    if (list)
        return *list;
    struct frame found[DEPTH];
    list = arena_alloc(&frames->arena, sizeof *list);
    list->count = 1;
    if (!address->class)
        list->count = resolve_path(frames, address, found);
    else if (address->source.function)
        found[0] = frame_at(address, address->source);
    else if (address->object && !address->system)
        found[0] = frame_at(address, symbols_call_site(frames->symbols, address->binary,
                                                       address->offset, address->call));
    else
        found[0] = frame_at(address, (struct source_frame){.start = address->offset});
    found[list->count - 1].inlined = false; /* it may have been, into a frame that is left out */
    list->items = arena_copy(&frames->arena, found, list->count * sizeof *found);
    table_put(&frames->lists, address->key, list);
    return *list;
}

const char *frame_name(const struct frame *frame, struct arena *arena)
{
    if (frame->function)
        return frame->function;
    if (!frame->binary.path)
        return frame->foreign ? UNKNOWN_CALLER : "code outside any binary";
    const char *object = basename(frame->binary.path);
    return frame->start ? arena_printf(arena, "%s+0x%" PRIx64, object, frame->start) : object;
}

const char *frame_text(const struct frame *frame, struct arena *arena)
{
    const char *name = frame_name(frame, arena);
    return frame->path && frame->line
               ? arena_printf(arena, "%s (%s:%d)", name, basename(frame->path), frame->line)
               : name;
}

struct code_shape frames_shape(struct frames *frames, const struct frame *frame)
{
    uint64_t key = hash_text(frame->start, frame->binary.path);
    bool known = table_get(&frames->shapes, key);
    struct code_shape *shape = table_ensure(&frames->shapes, key, sizeof *shape);
    if (!known)
        *shape = symbols_shape(frames->symbols, frame->binary, frame->start);
    return *shape;
}

void frames_write(const struct frames *frames, struct link *link)
{
    VEC_EACH (entry, frames->lists.entries) {
        const struct frame_list *list = entry->value;
        for (const struct frame *frame = list->items; frame < list->items + list->count; frame++)
            wire_put_frame(link, &(struct wire_frame){entry->key, frame->function, frame->path,
                                                      (uint64_t)frame->line, frame->inlined,
                                                      frame->foreign, frame->binary.path,
                                                      frame->start, frame->offset, frame->key});
    }
    VEC_EACH (entry, frames->shapes.entries) {
        const struct code_shape *shape = entry->value;
        wire_put_shape(link, &(struct wire_shape){entry->key, shape->size, shape->instructions,
                                                  shape->loops, shape->unoptimised});
    }
}

/* Frames in one binary share its texts with the addresses, which is how they are compared. */
static struct binary binary_named(const struct address *address, const char *path)
{
    while (path && address && !(address->binary.path && strcmp(address->binary.path, path) == 0))
        address = address->caller;
    return path && address ? address->binary : (struct binary){0};
}

static bool take_frame(struct frames *frames, const struct evidence *evidence, struct reader in)
{
    struct wire_frame record;
    const struct address *address =
        wire_get_frame(in, &record) ? table_get(&evidence->addresses, record.place) : NULL;
    struct frame_list *list = address ? table_get(&frames->lists, address->key) : NULL;
    if (!address || (list && list->count == DEPTH))
        return false;
    if (!list) {
        table_put(&frames->lists, address->key, list = arena_alloc(&frames->arena, sizeof *list));
        list->items = arena_alloc(&frames->arena, (DEPTH + 1) * sizeof *list->items);
    }
    ((struct frame *)list->items)[list->count++] =
        (struct frame){arena_strdup(&frames->arena, record.function),
                       arena_strdup(&frames->arena, record.path),
                       (int)record.line,
                       record.inlined,
                       record.foreign,
                       binary_named(address, record.object),
                       record.start,
                       record.offset,
                       record.key};
    return true;
}

bool frames_take(struct frames *frames, const struct evidence *evidence, enum wire_type type,
                 struct reader record)
{
    struct wire_shape shape;
    if (type == WIRE_TYPE_frame)
        return take_frame(frames, evidence, record);
    if (!wire_get_shape(record, &shape))
        return false;
    *(struct code_shape *)table_ensure(&frames->shapes, shape.key, sizeof(struct code_shape)) =
        (struct code_shape){shape.size, shape.instructions, shape.loops, shape.unoptimised};
    return true;
}
