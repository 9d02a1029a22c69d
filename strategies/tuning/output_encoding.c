/* A run's record as bytes, which the database keeps while the tuning may be resumed. */
#include "strategies/tuning/outputs.h"

#include "base/hash.h"

/* Raise it with any change to how lines are read, as records of two kinds do not compare. */
enum { VERSION = 1 };

static void put_number(struct bytes *bytes, struct output_number number)
{
    bytes_put_real(bytes, number.value);
    bytes_put_real(bytes, number.step);
}

static struct output_number get_number(struct reader *reader)
{
    double value = reader_real(reader);
    return (struct output_number){value, reader_real(reader), 0};
}

static void put_shape(struct bytes *bytes, const struct output_shape *shape)
{
    const uint64_t fields[] = {shape->key,   shape->words,  shape->verdict,
                               shape->count, shape->traits, shape->columns.count};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        bytes_put_uint(bytes, fields[i]);
    bytes_put_text(bytes, shape->example);
    VEC_EACH (column, shape->columns) {
        bytes_put_uint(bytes, column->traits);
        bytes_put_uint(bytes, column->hash);
        bytes_put_real(bytes, column->sum);
        bytes_put_real(bytes, column->magnitude);
        bytes_put_real(bytes, column->steps);
        put_number(bytes, column->first);
        put_number(bytes, column->least);
        put_number(bytes, column->most);
        bytes_put_uint(bytes, column->values.count);
        VEC_EACH (number, column->values)
            put_number(bytes, *number);
    }
}

static const char *get_text(struct reader *reader, struct arena *arena)
{
    const char *text = reader_text(reader);
    return arena_strdup(arena, text ? text : "");
}

static void get_shape(struct reader *reader, struct output_stream *stream, struct arena *arena)
{
    uint64_t key = reader_uint(reader);
    struct output_shape *shape = table_ensure(&stream->shapes, key, sizeof *shape);
    shape->key = key;
    shape->words = reader_uint(reader);
    shape->verdict = reader_uint(reader);
    shape->count = reader_uint(reader);
    shape->traits = (unsigned)reader_uint(reader);
    uint64_t columns = reader_uint(reader);
    shape->example = get_text(reader, arena);
    while (columns-- && !reader->failed) {
        struct output_column column = {.traits = (unsigned)reader_uint(reader)};
        column.hash = reader_uint(reader);
        column.sum = reader_real(reader);
        column.magnitude = reader_real(reader);
        column.steps = reader_real(reader);
        column.first = get_number(reader);
        column.least = get_number(reader);
        column.most = get_number(reader);
        for (uint64_t left = reader_uint(reader); left && !reader->failed; left--)
            VEC_PUSH(column.values, get_number(reader));
        VEC_PUSH(shape->columns, column);
    }
}

void outputs_encode(const struct outputs *outputs, struct bytes *bytes)
{
    bytes_put_uint(bytes, VERSION);
    bytes_put_real(bytes, outputs->seconds);
    bytes_put_real(bytes, outputs->figure);
    bytes_put_int(bytes, outputs->ranks);
    bytes_put_int(bytes, outputs->threads);
    bytes_put_uint(bytes, outputs->echoed);
    bytes_put_uint(bytes, outputs->echoes.count);
    VEC_EACH (echo, outputs->echoes)
        bytes_put_real(bytes, *echo);
    bytes_put_uint(bytes, outputs->streams.entries.count);
    TABLE_EACH (const struct output_stream, stream, outputs->streams) {
        const uint64_t fields[] = {stream->files,      stream->size,   stream->hash,
                                   stream->binary,     stream->coarse, stream->wording,
                                   stream->sample.size};
        bytes_put_text(bytes, stream->name);
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            bytes_put_uint(bytes, fields[i]);
        if (stream->sample.size)
            bytes_put(bytes, stream->sample.data, stream->sample.size);
        bytes_put_uint(bytes, stream->shapes.entries.count);
        TABLE_EACH (const struct output_shape, shape, stream->shapes)
            put_shape(bytes, shape);
    }
}

static void get_stream(struct reader *reader, struct outputs *outputs)
{
    const char *name = get_text(reader, &outputs->arena);
    struct output_stream *stream =
        table_ensure(&outputs->streams, hash_text(0, name), sizeof *stream);
    stream->name = name;
    stream->files = reader_uint(reader);
    stream->size = reader_uint(reader);
    stream->hash = reader_uint(reader);
    stream->binary = reader_uint(reader);
    stream->coarse = reader_uint(reader);
    stream->wording = reader_uint(reader);
    size_t size = reader_uint(reader);
    const void *sample = reader_take(reader, size);
    if (sample && size)
        bytes_put(&stream->sample, sample, size);
    for (uint64_t left = reader_uint(reader); left && !reader->failed; left--)
        get_shape(reader, stream, &outputs->arena);
}

bool outputs_decode(struct outputs *outputs, const struct bytes *bytes)
{
    struct reader reader = {bytes->data, bytes->size, false};
    *outputs = (struct outputs){0};
    if (!bytes->size || reader_uint(&reader) != VERSION)
        return false;
    outputs->seconds = reader_real(&reader);
    outputs->figure = reader_real(&reader);
    outputs->ranks = (int)reader_int(&reader);
    outputs->threads = (int)reader_int(&reader);
    outputs->echoed = reader_uint(&reader);
    for (uint64_t left = reader_uint(&reader); left && !reader.failed; left--)
        VEC_PUSH(outputs->echoes, reader_real(&reader));
    for (uint64_t left = reader_uint(&reader); left && !reader.failed; left--)
        get_stream(&reader, outputs);
    return !reader.failed;
}
