/* Reads a perf.data through `perf script`. Addresses are named as in a search, where the binary is
 * still the one that ran; else they have perf's names. */
#include "agents/import/import.h"
#include "agents/node/places.h"
#include "agents/node/unwind_objects.h"
#include "agents/wire/counters.h"
#include "agents/wire/demangle.h"
#include "base/hash.h"
#include "base/pipe.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { DEPTH = 64, PATH_DEPTH = 24, STRIDE = 1 << 14 };
static const double WORKING = 0.1; /* of the busiest thread's time, for another to count */

struct mapping {
    uint64_t start, size, offset;
};

struct task {
    uint64_t pid;
    const char *name;
    double first, last, seconds;
    VEC(struct mapping) mappings;
    struct table threads; /* their seconds */
    struct table values;
};

struct perf_event {
    const char *column;
    double hertz; /* 0 if it has a fixed period */
    bool clock;
};

struct reading {
    struct import *import;
    struct objects *objects;
    struct arena arena;
    struct table tasks, events, told, build_ids, images;
    const struct perf_event *timer; /* the event whose samples stand for time */
    double first, end;

    /* The sample that is being read */
    struct task *task;
    const struct perf_event *event;
    uint64_t tid;
    double period;
    bool in_kernel;
    size_t depth;
    struct frame frames[DEPTH];
    const char *names[DEPTH]; /* perf's, where ours would be wrong */
};

static struct task *task_of(struct reading *reading, uint64_t pid)
{
    struct task *task = table_ensure(&reading->tasks, pid, sizeof *task);
    if (!task->name)
        *task = (struct task){.pid = pid, .name = "", .first = INFINITY};
    return task;
}

/* Without its modifiers, and under PAPI's name where properties use that. */
static struct perf_event *event_named(struct reading *reading, const char *name)
{
    static const char *const presets[][2] = {
        {"cycles", "PAPI_TOT_CYC"},         {"cpu-cycles", "PAPI_TOT_CYC"},
        {"instructions", "PAPI_TOT_INS"},   {"cache-misses", "PAPI_L3_TCM"},
        {"branch-misses", "PAPI_BR_MSP"},   {"L1-icache-load-misses", "PAPI_L1_ICM"},
        {"dTLB-load-misses", "PAPI_TLB_DM"}};
    struct perf_event *event = table_ensure(&reading->events, hash_text(0, name), sizeof *event);
    if (event->column)
        return event;
    const char *plain = arena_printf(&reading->arena, "%.*s", (int)strcspn(name, ":/"), name);
    event->clock = strcmp(plain, "cpu-clock") == 0 || strcmp(plain, "task-clock") == 0;
    for (size_t i = 0; i < COUNT_OF(presets); i++)
        plain = strcmp(plain, presets[i][0]) == 0 ? presets[i][1] : plain;
    event->column = arena_printf(&reading->arena, EVENT_PREFIX "%s", plain);
    return event;
}

static void read_header(struct reading *reading, const char *line)
{
    char name[256];
    const char *last = strstr(line, "time of last sample :"),
               *rate = strstr(line, "sample_freq } = ");
    if (last)
        reading->end = strtod(strchr(last, ':') + 1, NULL);
    if (sscanf(line, "# event : name = %255[^, ]", name) != 1)
        return;
    struct perf_event *event = event_named(reading, name);
    event->hertz = rate && strstr(line, " freq = 1") ? strtod(strchr(rate, '=') + 1, NULL) : 0;
    bool steady = event->hertz > 0 && strstr(event->column, "PAPI_TOT_CYC");
    if (event->clock ? !reading->timer || !reading->timer->clock : steady && !reading->timer)
        reading->timer = event;
}

/* NULL unless the file is the one that perf saw. */
static struct image *image_of(struct reading *reading, const char *path)
{
    uint64_t key = hash_text(0, path);
    struct image *image = table_get(&reading->images, key);
    if (!image)
        table_put(&reading->images, key, image = objects_from_file(reading->objects, path, 0));
    const char *recorded = table_get(&reading->build_ids, key), *own = image->object.build_id;
    bool same = image->elf && (!recorded || (own && strncmp(own, recorded, strlen(own)) == 0));
    return same || image->object.system ? image : NULL;
}

static uint64_t offset_of(const struct task *task, uint64_t address)
{
    for (size_t i = task->mappings.count; i-- > 0;)
        if (address - task->mappings.items[i].start < task->mappings.items[i].size)
            return address - task->mappings.items[i].start + task->mappings.items[i].offset;
    return address;
}

/* "ADDRESS SYMBOL (FILE)". In a call chain the address is an offset in the file. Time in the kernel
 * belongs to the code that called it. */
static void read_frame(struct reading *reading, char *text, bool chained)
{
    char *symbol, *path = strrchr(text, ')');
    uint64_t address = strtoull(text, &symbol, 16);
    if (path)
        *path = '\0';
    path = strstr(symbol, " (/") ? strstr(symbol, " (/") : strstr(symbol, " ([");
    if (!path || reading->depth == DEPTH)
        return;
    *path = '\0';
    path += strlen(" (");
    reading->in_kernel |= address >> 63 && !reading->depth;
    if (address >> 63 || strcmp(path, "[unknown]") == 0)
        return;
    struct image *image = image_of(reading, path);
    uint64_t offset =
        (chained ? address : offset_of(reading->task, address)) - (reading->depth > 0);
    symbol += strspn(symbol, " ");
    const char **name =
        table_ensure(&reading->told, hash_text(1, image ? "" : symbol), sizeof *name);
    if (!*name && !image) {
        char *plain = demangle(strcmp(symbol, "[unknown]") == 0 ? basename(path) : symbol, false);
        *name = arena_strdup(&reading->arena, plain);
        free(plain);
    }
    reading->names[reading->depth] = image ? NULL : *name;
    reading->frames[reading->depth++] = (struct frame){
        image ? &image->object : NULL, image ? image_address_of(image, offset, 1) : 0};
}

static bool is_news(struct reading *reading, uint64_t key)
{
    bool *told = table_ensure(&reading->told, key, sizeof *told), before = *told;
    *told = true;
    return !before;
}

static uint64_t tell_path(struct reading *reading)
{
    struct link *link = &reading->import->records;
    size_t first = fold_system(reading->frames, reading->depth),
           end = reading->depth < first + PATH_DEPTH ? reading->depth : first + PATH_DEPTH;
    uint64_t key = 0;
    while (end-- > first) {
        const struct object *object = reading->frames[end].object;
        struct wire_place place = {.parent = key,
                                   .object = object ? object->key : 0,
                                   .address = reading->frames[end].address,
                                   .function = reading->names[end]};
        key = place.key =
            hash_text(hash_add(hash_add(key, place.object), place.address), place.function);
        if (object && is_news(reading, object->key))
            wire_put_object(link,
                            &(struct wire_object){object->key, object->path, object->build_id});
        if (is_news(reading, key))
            wire_put_place(link, &place);
    }
    return key;
}

/* What is added at a call path is added to its process too. */
static void add_value(struct task *task, uint64_t place, const char *attribute, double amount)
{
    const uint64_t places[] = {0, place};
    for (size_t i = 0; i < 1U + (place != 0); i++) {
        struct wire_value *value =
            table_ensure(&task->values, hash_text(places[i], attribute), sizeof *value);
        *value =
            (struct wire_value){task->pid,         places[i],    attribute, value->value + amount,
                                CENSUS_EXPERIMENT, .coverage = 1};
    }
}

static void finish_sample(struct reading *reading)
{
    const struct perf_event *event = reading->event;
    struct task *task = reading->task;
    if (!event)
        return;
    reading->event = NULL;
    uint64_t place = tell_path(reading);
    if (!event->clock)
        add_value(task, place, event->column, reading->period);
    if (event != reading->timer)
        return;
    double seconds = event->clock ? 1e-9 * reading->period : 1 / event->hertz;
    add_value(task, place, "time", seconds);
    add_value(task, place, "samples", 1);
    add_value(task, place, "kernel_time", reading->in_kernel ? seconds : 0);
    task->seconds += seconds;
    *(double *)table_ensure(&task->threads, reading->tid, sizeof seconds) += seconds;
}

/* "PERF_RECORD_MMAP2 1/1: [0x1000(0x1000) @ 0 ...]: r-xp FILE", "PERF_RECORD_COMM exec: NAME:1/1"
 * or "PERF_RECORD_FORK(2:2):(1:1)" */
static void read_record(struct reading *reading, struct task *task, char *text)
{
    char *start = strstr(text, ": [0"), *name = strstr(text, ": "), *end = strrchr(text, ':'),
         *parent = strstr(text, "):(");
    if (strstr(text, "_MMAP") && start) {
        struct mapping mapping = {.start = strtoull(start + strlen(": ["), &end, 16)};
        mapping.size = strtoull(end + (*end == '('), &end, 16);
        mapping.offset = strtoull(end + strspn(end, ") @"), NULL, 16);
        VEC_PUSH(task->mappings, mapping);
    } else if (strstr(text, "_COMM") && name && end > name &&
               (!*task->name || strstr(text, " exec: "))) {
        task->name = arena_printf(&reading->arena, "%.*s", (int)(end - name - 2), name + 2);
    } else if (strstr(text, "_FORK") && parent && !task->mappings.count) {
        const struct task *forker = task_of(reading, strtoull(parent + strlen("):("), NULL, 10));
        for (size_t i = 0; forker != task && i < forker->mappings.count; i++)
            VEC_PUSH(task->mappings, forker->mappings.items[i]);
        task->name = forker->name;
    }
}

/* "PID/TID TIME: PERIOD EVENT: [FRAME]", or a record in place of the period */
static void read_line(struct reading *reading, char *line)
{
    char *rest;
    uint64_t pid = strtoull(line, &rest, 10);
    if (*rest != '/' || !pid)
        return;
    reading->tid = strtoull(rest + 1, &rest, 10);
    double time = strtod(rest, &rest);
    struct task *task = reading->task = task_of(reading, pid);
    rest += strspn(rest, ": ");
    if (time > 0) {
        task->first = fmin(task->first, time);
        task->last = fmax(task->last, time);
        reading->first = fmin(reading->first, time);
    }
    if (strncmp(rest, "PERF_RECORD_", strlen("PERF_RECORD_")) == 0) {
        read_record(reading, task, rest);
        return;
    }
    reading->period = strtod(rest, &rest);
    char *name = rest + strspn(rest, " "), *end = strstr(name, ": ");
    if (!end)
        return;
    *end = '\0';
    reading->event = event_named(reading, name);
    reading->depth = reading->in_kernel = 0;
    read_frame(reading, end + 1, false);
    if (++reading->import->events % STRIDE == 0 && reading->import->progress &&
        reading->end > reading->first)
        reading->import->progress((time - reading->first) / (reading->end - reading->first));
}

static void read_script(struct reading *reading, char *line)
{
    if (*line == '\t' && reading->event) {
        read_frame(reading, line, true);
        return;
    }
    finish_sample(reading);
    if (*line == '#')
        read_header(reading, line);
    else
        read_line(reading, line);
}

static void read_build_id(struct reading *reading, char *line)
{
    char *path = strchr(line, ' ');
    if (!path || path == line)
        return;
    *path++ = '\0';
    path[strcspn(path, "\n")] = '\0';
    table_put(&reading->build_ids, hash_text(0, path + strspn(path, " ")),
              arena_strdup(&reading->arena, line));
}

static int ask_perf(struct reading *reading, const char *path, const char *const *command,
                    void (*take)(struct reading *, char *), struct error *error)
{
    struct pipe pipe;
    int number = pipe_open(&pipe, command);
    if (number)
        return error_set(error, "%s: reading it takes perf, which cannot be run: %s", path,
                         strerror(number));
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, pipe.out) > 0;)
        take(reading, line);
    free(line);
    return pipe_close(&pipe, error) < 0
               ? error_set(error, "%s: perf cannot read it: %s", path, error->text)
               : 0;
}

static void report_task(struct reading *reading, const struct task *task)
{
    struct link *link = &reading->import->records;
    double busiest = 0, lifetime = task->last - task->first;
    uint64_t threads = 0;
    TABLE_EACH (const double, seconds, task->threads)
        busiest = fmax(busiest, *seconds);
    TABLE_EACH (const double, seconds, task->threads)
        threads += *seconds >= WORKING * busiest;
    wire_put_process(link, &(struct wire_process){.id = task->pid,
                                                  .program = task->name,
                                                  .ended = END_EXITED,
                                                  .started = task->first,
                                                  .lifetime = fmax(lifetime, busiest),
                                                  .cpu_seconds = task->seconds,
                                                  .threads = threads});
    TABLE_EACH (const struct wire_value, value, task->values)
        wire_put_value(link, value);
    if (reading->timer)
        wire_put_value(link, &(struct wire_value){task->pid, 0, "cpu_time", task->seconds,
                                                  CENSUS_EXPERIMENT, .coverage = 1});
    reading->import->wall_seconds =
        fmax(reading->import->wall_seconds, task->last - reading->first);
}

static void report(struct reading *reading)
{
    static const char *const missing[] = {
        "MpiSite",         "ThreadSite",    "IoSite",       "File",        "topology",
        "entries",         "queued_time",   "blocked_time", "serial_time", "fault_time",
        "allocation_time", "memory_growth", "Loop",         NULL};
    TABLE_EACH (const struct task, task, reading->tasks)
        if (task->values.entries.count)
            report_task(reading, task);
    import_lacks(reading->import, missing,
                 "perf's samples do not show that; `sounder search` measures it");
    import_lacks(reading->import, (const char *const[]){"counters", NULL},
                 "perf did not record these events; name them with `perf record -e`");
    if (!reading->timer)
        import_lacks(reading->import, (const char *const[]){"time", NULL},
                     "perf sampled neither a clock nor cycles at a fixed rate; add `-e cpu-clock`");
}

int import_perf(struct import *import, const char *path, struct error *error)
{
    struct reading reading = {.import = import, .objects = objects_create(), .first = INFINITY};
    char *input = xprintf("--input=%s%s", *path == '/' ? "" : "./", path);
    const char *const ids[] = {"perf", "buildid-list", input, NULL};
    const char *const script[] = {"perf",
                                  "script",
                                  input,
                                  "--header",
                                  "--ns",
                                  "--no-inline",
                                  "--no-demangle",
                                  "--show-mmap-events",
                                  "--show-task-events",
                                  "--fields=pid,tid,time,period,event,ip,sym,dso",
                                  NULL};
    wire_put_node(&import->records, &(struct wire_node){0, ""});
    int result = ask_perf(&reading, path, ids, read_build_id, error) < 0
                     ? -1
                     : ask_perf(&reading, path, script, read_script, error);
    finish_sample(&reading);
    if (result == 0 && !import->events)
        result = error_set(error, "%s: it has no samples, or is cut short", path);
    report(&reading);
    TABLE_EACH (struct task, task, reading.tasks) {
        VEC_FREE(task->mappings);
        table_free_values(&task->threads);
        table_free_values(&task->values);
    }
    table_free_values(&reading.tasks);
    table_free_values(&reading.events);
    table_free_values(&reading.told);
    table_free(&reading.build_ids);
    table_free(&reading.images);
    objects_destroy(reading.objects);
    arena_free(&reading.arena);
    free(input);
    return result;
}
