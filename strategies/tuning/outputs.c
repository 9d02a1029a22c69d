#include "strategies/tuning/outputs.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/keeper.h"
#include "base/secrets.h"
#include "strategies/tuning/output_binary.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_STREAMS = 64,
    MOST_CELLS = 20000,  /* shapes and their columns, in all */
    MOST_VALUES = 50000, /* that are kept one by one, in all and of a column */
    COLUMN_VALUES = 200,
    MOST_FIELDS = 32, /* a longer line is taken in pieces */
    LONGEST_PIECE = 4096,
    LONGEST_EXAMPLE = 100,
    CHUNK = 1 << 16,
};

#define OTHER_FILES "further files"

struct reading {
    struct outputs *outputs;
    struct output_stream *stream;
    struct output_line line;
    double deadline;
    size_t cells, values;
    char piece[LONGEST_PIECE + 1];
    size_t length, fields;
    uint64_t chunk[CHUNK / sizeof(uint64_t)];
};

static void add_number(struct output_column *column, struct output_number number, bool first)
{
    uint64_t bits;
    memcpy(&bits, &number.value, sizeof bits);
    column->traits |= number.traits;
    column->hash += hash_add(0, bits);
    column->sum += number.value;
    column->magnitude += fabs(number.value);
    column->steps += number.step * number.step;
    if (first)
        column->first = number;
    if (first || number.value < column->least.value)
        column->least = number;
    if (first || number.value > column->most.value)
        column->most = number;
}

static void add_line(struct reading *reading)
{
    struct output_stream *stream = reading->stream;
    struct output_line *line = &reading->line;
    reading->piece[reading->length] = '\0';
    reading->length = reading->fields = 0;
    output_line_read(line, reading->piece);
    if (!line->shape)
        return;
    size_t count =
        stream->coarse && line->numbers.count > MOST_FIELDS ? MOST_FIELDS : line->numbers.count;
    uint64_t key = stream->coarse ? count : line->shape;
    stream->wording += stream->coarse && !line->traits ? line->shape : 0;
    struct output_shape *shape = table_ensure(&stream->shapes, key, sizeof *shape);
    if (!shape->count++) {
        struct arena arena = {0};
        const char *text = secrets_mask_output(
            &arena, reading->piece + strspn(reading->piece, " \t"), reading->outputs->command);
        int length = (int)strnlen(text, LONGEST_EXAMPLE);
        while (length && (text[length] & 0xc0) == 0x80)
            length--;
        *shape = (struct output_shape){
            key, line->words, line->verdict, 1,
            .example = arena_printf(&reading->outputs->arena, "%.*s", length, text)};
        arena_free(&arena);
        for (size_t i = 0; i < count; i++)
            VEC_PUSH(shape->columns, (struct output_column){0});
        reading->cells += 1 + count;
    }
    shape->traits |= line->traits;
    for (size_t i = 0; i < count && i < shape->columns.count; i++) {
        struct output_column *column = &shape->columns.items[i];
        add_number(column, line->numbers.items[i], shape->count == 1);
        if (column->values.count + 1 == shape->count && shape->count <= COLUMN_VALUES &&
            reading->values < MOST_VALUES) {
            VEC_PUSH(column->values, line->numbers.items[i]);
            reading->values++;
        } else {
            reading->values -= column->values.count;
            VEC_FREE(column->values);
        }
    }
}

static bool is_crowded(const struct reading *reading)
{
    return !reading->stream->coarse && reading->cells > MOST_CELLS;
}

/* Pieces end after so many fields, since the widths of numbers may differ between runs. */
static void add_text(struct reading *reading, const char *text, size_t size)
{
    for (size_t i = 0; i < size && !is_crowded(reading); i++) {
        char c = text[i],
             previous = (char)(reading->length ? reading->piece[reading->length - 1] : ' ');
        if (c == '\r' && i + 1 < size && text[i + 1] == '\n')
            continue;
        bool ends_field =
            (c == ' ' || c == ',' || c == '\t' || c == ';') && (unsigned char)previous > ' ';
        if (c != '\n' && c != '\r')
            reading->piece[reading->length++] = (char)(c ? c : ' ');
        if (c == '\n' || c == '\r' || reading->length == LONGEST_PIECE ||
            (ends_field && ++reading->fields == MOST_FIELDS))
            add_line(reading);
    }
}

static size_t fill(struct reading *reading, int file)
{
    if (keeper_signal() || clock_now() >= reading->deadline)
        return 0;
    size_t size = 0;
    for (ssize_t got;
         size < CHUNK && (got = read(file, (char *)reading->chunk + size, CHUNK - size)) > 0;)
        size += (size_t)got;
    return size;
}

static bool looks_binary(const unsigned char *data, size_t size)
{
    size_t controls = 0;
    for (size_t i = 0; i < size; i++)
        controls += !data[i] || (data[i] < ' ' && !strchr("\a\b\t\n\v\f\r\033", data[i]));
    return controls > size / 100;
}

static void add_file(struct reading *reading, const char *path)
{
    struct output_stream *stream = reading->stream;
    struct stat status;
    int file =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    size_t size = fill(reading, file);
    bool binary = looks_binary((unsigned char *)reading->chunk, size);
    uint64_t hash = 0;
    reading->line.paragraph = reading->line.heading_count = 0;
    for (; size && !is_crowded(reading); size = fill(reading, file)) {
        if (!binary) {
            add_text(reading, (char *)reading->chunk, size);
            continue;
        }
        memset((char *)reading->chunk + size, 0, -size % sizeof hash);
        for (size_t i = 0; i * sizeof hash < size; i++)
            hash = hash_add(hash, reading->chunk[i]);
    }
    if (binary) {
        output_binary_sample(file, (uint64_t)status.st_size, &stream->sample);
        stream->size += (uint64_t)status.st_size;
    }
    add_line(reading);
    stream->binary |= binary;
    stream->hash += hash;
    stream->files++;
    close(file);
}

static void clear(struct output_stream *stream)
{
    TABLE_EACH (struct output_shape, shape, stream->shapes) {
        VEC_EACH (column, shape->columns)
            VEC_FREE(column->values);
        VEC_FREE(shape->columns);
    }
    table_free_values(&stream->shapes);
    bytes_free(&stream->sample);
    *stream = (struct output_stream){.name = stream->name};
}

static int compare_numbers(const void *left, const void *right)
{
    double a = ((const struct output_number *)left)->value,
           b = ((const struct output_number *)right)->value;
    return (a > b) - (a < b);
}

static void add_stream(struct reading *reading, const char *name, const struct output_file *files,
                       size_t count)
{
    struct output_stream *stream =
        table_ensure(&reading->outputs->streams, hash_text(0, name), sizeof *stream);
    size_t cells = reading->cells, values = reading->values;
    stream->name = arena_strdup(&reading->outputs->arena, name);
    reading->stream = stream;
    for (size_t i = 0; i < count;) {
        add_file(reading, files[i++].path);
        if (!is_crowded(reading))
            continue;
        clear(stream);
        stream->coarse = true;
        reading->cells = cells;
        reading->values = values;
        i = 0;
    }
    TABLE_EACH (struct output_shape, shape, stream->shapes)
        VEC_EACH (column, shape->columns)
            VEC_SORT(column->values, compare_numbers);
}

/* Moves past one character of a name, or one run of digits, for which it returns '#'. */
static unsigned char next_of(const char **name)
{
    size_t digits = strspn(*name, "0123456789");
    unsigned char c = digits ? '#' : (unsigned char)**name;
    *name += digits ? digits : c != 0;
    return c;
}

static int compare_groups(const char *a, const char *b)
{
    int order = 0;
    while (!order && (*a || *b))
        order = next_of(&a) - next_of(&b);
    return order;
}

static bool is_standard(const char *name)
{
    return strcmp(name, STANDARD_OUTPUT) == 0 || strcmp(name, STANDARD_ERROR) == 0;
}

static int compare_files(const void *left, const void *right)
{
    const char *a = ((const struct output_file *)left)->name,
               *b = ((const struct output_file *)right)->name;
    int order = is_standard(a) && is_standard(b) ? strcmp(b, a) : is_standard(b) - is_standard(a);
    order = order ? order : compare_groups(a, b);
    return order ? order : strverscmp(a, b);
}

void outputs_read(struct outputs *outputs, struct output_file *files, size_t count, double deadline)
{
    struct reading *reading = xcalloc(1, sizeof *reading);
    reading->outputs = outputs;
    reading->deadline = deadline;
    reading->line.now = clock_seconds(CLOCK_REALTIME);
    if (count)
        qsort(files, count, sizeof *files, compare_files);
    for (size_t first = 0, end; first < count; first = end) {
        bool rest = outputs->streams.entries.count == MOST_STREAMS;
        end = first + 1;
        while (end < count && (rest || compare_groups(files[first].name, files[end].name) == 0))
            end++;
        char *name = xstrdup(files[first].name), *to = name;
        for (const char *from = files[first].name; *from;)
            *to++ = (char)next_of(&from);
        *to = '\0';
        add_stream(reading, rest ? OTHER_FILES : name, files + first, end - first);
        free(name);
    }
    output_line_free(&reading->line);
    free(reading);
}

void outputs_expect_echo(struct outputs *outputs, const char *text)
{
    struct output_line line = {0};
    output_line_read(&line, text);
    outputs->echoed |= line.words;
    output_line_free(&line);
    for (char *end = NULL; *(text += strcspn(text, "0123456789")); text = end)
        VEC_PUSH(outputs->echoes, strtod(text, &end));
}

void outputs_free(struct outputs *outputs)
{
    TABLE_EACH (struct output_stream, stream, outputs->streams)
        clear(stream);
    table_free_values(&outputs->streams);
    VEC_FREE(outputs->echoes);
    arena_free(&outputs->arena);
}
