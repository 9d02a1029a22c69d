#include "engine/frames.h"

#include "base/hash.h"

#include <inttypes.h>

enum { DEPTH = 8 }; /* enough to tell a helper's callers apart, and to show the way to a cause */

struct frames {
    struct symbols *symbols;
    struct arena arena;
    struct table lists; /* by address */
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
    free(frames);
}

struct symbols *frames_symbols(struct frames *frames)
{
    return frames->symbols;
}

static struct frame frame_at(const struct address *address, struct source_frame source)
{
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
        outermost = address->object ? address : outermost;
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
        return "code outside any binary";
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
