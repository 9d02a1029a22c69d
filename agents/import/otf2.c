/* Reads an OTF2 archive, a batch of each location at a time, and merges the batches by time. OTF2's
 * own merge would keep every file open, and could not say which one is damaged. */
#ifdef HAVE_OTF2
#include "agents/import/otf2.h"

#include "agents/import/relay.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BATCH = 256,
    MOST_OPEN = 512,       /* with more locations, each is opened anew for a long batch */
    ALL_BATCHES = 1 << 22, /* events of those, which the locations share */
    SPARE_FILES = 32,
};

struct reading {
    struct archive archive;
    OTF2_EvtReaderCallbacks *callbacks;
    bool stays_open;
    uint64_t batch, events;
    VEC(struct stream *) heap;
    struct error *error;
};

/* Our messages name the file, which OTF2's mostly do not. */
static OTF2_ErrorCode keep_quiet(void *data, const char *file, uint64_t line, const char *function,
                                 OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)data, (void)file, (void)line, (void)function, (void)format, (void)arguments;
    return code;
}

static const char *file_of(struct archive *archive, const struct stream *stream, const char *suffix)
{
    return arena_printf(&archive->arena, "%s/%" PRIu64 ".%s", archive->stem, stream->id, suffix);
}

static int fail_damaged(const struct reading *reading, const char *path)
{
    return error_set(reading->error, "%s: the file is cut short or damaged", path);
}

/* OTF2 reads on past the end of a file that was cut, so its end mark is looked for first. A line
 * end may have been added after that. Returns 1 for a missing file that is `optional`. */
static int check_file(const struct reading *reading, const char *path, bool optional)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return optional && errno == ENOENT
                   ? 1
                   : error_set(reading->error, "%s: %s", path,
                               errno == ENOENT ? "the archive lacks this file" : strerror(errno));
    char end[3] = "";
    off_t size = lseek(file, 0, SEEK_END);
    bool whole = pread(file, end, sizeof end, size - (off_t)sizeof end) == sizeof end &&
                 (memcmp(end + 1, "\2\1", 2) == 0 || memcmp(end, "\2\1\n", 3) == 0);
    close(file);
    return whole ? 0 : fail_damaged(reading, path);
}

/* Local definitions map numbers and correct clocks. Either all locations with events have them, or
 * none. */
static int read_local_definitions(struct reading *reading)
{
    struct archive *archive = &reading->archive;
    const char *missing = NULL;
    bool any = false;
    OTF2_Reader_OpenDefFiles(archive->reader);
    TABLE_EACH (struct stream, stream, archive->streams) {
        const char *path = file_of(archive, stream, "def");
        int events = check_file(reading, file_of(archive, stream, "evt"), !stream->promised);
        int absent = events ? events : check_file(reading, path, true);
        if (absent < 0)
            return -1;
        stream->ended = events;
        missing = absent && !events && stream->location ? path : missing;
        if (absent)
            continue;
        uint64_t count = 0;
        OTF2_DefReader *reader = OTF2_Reader_GetDefReader(archive->reader, stream->id);
        if (!reader ||
            OTF2_Reader_ReadAllLocalDefinitions(archive->reader, reader, &count) != OTF2_SUCCESS)
            return fail_damaged(reading, path);
        OTF2_Reader_CloseDefReader(archive->reader, reader);
        any |= count > 0;
    }
    OTF2_Reader_CloseDefFiles(archive->reader);
    return any && missing ? check_file(reading, missing, false) : 0;
}

static bool open_stream(struct reading *reading, struct stream *stream)
{
    OTF2_Reader *reader = reading->archive.reader;
    stream->reader = OTF2_Reader_GetEvtReader(reader, stream->id);
    if (stream->reader && stream->location)
        OTF2_Reader_RegisterEvtCallbacks(reader, stream->reader, reading->callbacks, stream);
    return stream->reader &&
           (!stream->read || OTF2_EvtReader_Seek(stream->reader, stream->read) == OTF2_SUCCESS);
}

/* A stream that is opened anew starts at its last event again, since OTF2 cannot seek past the end.
 */
static int refill(struct reading *reading, struct stream *stream)
{
    struct archive *archive = &reading->archive;
    stream->batch.count = stream->next = 0;
    while (!stream->ended && !stream->batch.count) {
        uint64_t count = 0, wanted = stream->location ? reading->batch : UINT64_MAX;
        bool again = !stream->reader && stream->read;
        bool read = (stream->reader || open_stream(reading, stream)) &&
                    (!again || OTF2_Reader_ReadLocalEvents(archive->reader, stream->reader, 1,
                                                           &count) == OTF2_SUCCESS);
        stream->batch.count = 0;
        read = read && OTF2_Reader_ReadLocalEvents(archive->reader, stream->reader, wanted,
                                                   &count) == OTF2_SUCCESS;
        stream->read += count;
        reading->events += count;
        stream->ended = count < wanted;
        if (!read || (stream->ended && stream->read < stream->promised))
            return fail_damaged(reading, file_of(archive, stream, "evt"));
        if (stream->ended || !reading->stays_open) {
            OTF2_Reader_CloseEvtReader(archive->reader, stream->reader);
            stream->reader = NULL;
        }
    }
    return 0;
}

static void sift_down(struct reading *reading, size_t at)
{
    struct stream **heap = reading->heap.items, *moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < reading->heap.count; at = child) {
        child += child + 1 < reading->heap.count && heap[child + 1]->due < heap[child]->due;
        if (!(heap[child]->due < moved->due))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static int start_streams(struct reading *reading)
{
    struct archive *archive = &reading->archive;
    size_t count = archive->streams.entries.count;
    struct rlimit files = {0};
    process_allow_files();
    getrlimit(RLIMIT_NOFILE, &files);
    reading->stays_open = count <= MOST_OPEN && count + SPARE_FILES <= files.rlim_cur;
    reading->batch = reading->stays_open ? BATCH : BATCH + ALL_BATCHES / count;
    OTF2_Reader_OpenEvtFiles(archive->reader);
    TABLE_EACH (struct stream, stream, archive->streams) {
        if (refill(reading, stream) < 0)
            return -1;
        if (!stream->batch.count)
            continue;
        stream->bias = trace_bias(archive->trace, stream->location, stream->batch.items->time);
        stream->due = stream->batch.items->time + stream->bias;
        VEC_PUSH(reading->heap, stream);
    }
    for (size_t i = reading->heap.count; i-- > 0;)
        sift_down(reading, i);
    return 0;
}

/* Only barriers depend on the order of the events, so only they are played strictly by time. A
 * stream without other threads beside it plays a short batch: its calls wait for their partners. */
static bool play_first(struct reading *reading, struct relay *relay)
{
    struct stream **heap = reading->heap.items, *stream = heap[0];
    double until = INFINITY;
    for (size_t i = 1; i < 3 && i < reading->heap.count && !stream->alone; i++)
        until = heap[i]->due < until ? heap[i]->due : until;
    size_t end =
        stream->next + BATCH < stream->batch.count ? stream->next + BATCH : stream->batch.count;
    size_t first = stream->next++;
    while (stream->next < end && stream->batch.items[stream->next].time + stream->bias <= until)
        stream->next++;
    return relay_pass(relay, stream->location, stream->batch.items + first, stream->next - first,
                      stream->due / reading->archive.tick / (double)reading->archive.length);
}

static int merge(struct reading *reading, struct relay *relay)
{
    while (reading->heap.count && play_first(reading, relay)) {
        struct stream *stream = reading->heap.items[0];
        if (stream->next == stream->batch.count && refill(reading, stream) < 0)
            return -1;
        if (stream->batch.count)
            stream->due = stream->batch.items[stream->next].time + stream->bias;
        else
            reading->heap.items[0] = reading->heap.items[--reading->heap.count];
        sift_down(reading, 0);
    }
    return 0;
}

static int read_archive(struct reading *reading, const char *anchor)
{
    struct archive *archive = &reading->archive;
    archive->stem =
        arena_printf(&archive->arena, "%.*s", (int)(strlen(anchor) - strlen(".otf2")), anchor);
    const char *definitions = arena_printf(&archive->arena, "%s.def", archive->stem);
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_POSIX;
    if (!archive->reader ||
        OTF2_Reader_SetSerialCollectiveCallbacks(archive->reader) != OTF2_SUCCESS)
        return fail_damaged(reading, anchor);
    OTF2_Reader_GetFileSubstrate(archive->reader, &substrate);
    if (substrate != OTF2_SUBSTRATE_POSIX)
        return error_set(
            reading->error,
            "%s: only archives with a file for each location are read, not those of SIONlib",
            anchor);
    if (check_file(reading, definitions, false) < 0)
        return -1;
    if (!otf2_define(archive))
        return fail_damaged(reading, definitions);
    struct table threads = {0};
    TABLE_EACH (const struct stream, stream, archive->streams) {
        OTF2_Reader_SelectLocation(archive->reader, stream->id);
        *(int *)table_ensure(&threads, stream->process, sizeof(int)) += stream->location != NULL;
    }
    TABLE_EACH (struct stream, stream, archive->streams)
        stream->alone = *(const int *)table_get(&threads, stream->process) == 1;
    table_free_values(&threads);
    if (read_local_definitions(reading) < 0 || start_streams(reading) < 0)
        return -1;
    struct relay *relay = relay_begin(archive->trace);
    int result = merge(reading, relay);
    relay_end(relay);
    return result;
}

static int read_otf2(struct replay *trace, struct import *import, const void *anchor,
                     struct error *error)
{
    struct reading reading = {.archive = {.trace = trace, .reader = OTF2_Reader_Open(anchor)},
                              .callbacks = otf2_event_callbacks(),
                              .error = error};
    struct archive *archive = &reading.archive;
    int result = read_archive(&reading, anchor);
    import->events = (int64_t)reading.events;
    if (archive->reader)
        OTF2_Reader_Close(archive->reader);
    OTF2_EvtReaderCallbacks_Delete(reading.callbacks);
    TABLE_EACH (struct stream, stream, archive->streams)
        VEC_FREE(stream->batch);
    struct table *tables[] = {&archive->regions.large, &archive->comms.large, &archive->windows,
                              &archive->metrics, &archive->names};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_free(tables[i]);
    table_free_values(&archive->streams);
    table_free_values(&archive->lines);
    arena_free(&archive->arena);
    VEC_FREE(reading.heap);
    return result;
}

int import_otf2(struct import *import, const char *anchor, struct error *error)
{
    OTF2_Error_RegisterCallback(keep_quiet, NULL);
    return trace_import(import, anchor, read_otf2, anchor, error);
}
#endif
