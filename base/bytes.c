#include "base/bytes.h"

#include "base/alloc.h"

#include <endian.h>
#include <string.h>

void bytes_put(struct bytes *bytes, const void *data, size_t size)
{
    if (!size)
        return;
    if (bytes->capacity - bytes->size < size) {
        bytes->capacity = 2 * (bytes->size + size);
        bytes->data = xrealloc(bytes->data, bytes->capacity);
    }
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
}

void bytes_put_uint(struct bytes *bytes, uint64_t value)
{
    uint8_t digits[10];
    size_t count = 0;
    for (; value > 0x7f; value >>= 7)
        digits[count++] = (uint8_t)(value | 0x80);
    digits[count++] = (uint8_t)value;
    bytes_put(bytes, digits, count);
}

void bytes_put_int(struct bytes *bytes, int64_t value)
{
    bytes_put_uint(bytes, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

void bytes_put_real(struct bytes *bytes, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = htole64(bits);
    bytes_put(bytes, &bits, sizeof bits);
}

void bytes_put_text(struct bytes *bytes, const char *text)
{
    size_t size = text ? strlen(text) + 1 : 0;
    bytes_put_uint(bytes, size);
    bytes_put(bytes, text, size);
}

void bytes_drop(struct bytes *bytes, size_t size)
{
    bytes->size -= size;
    if (size && bytes->size)
        memmove(bytes->data, bytes->data + size, bytes->size);
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){0};
}

const void *reader_take(struct reader *reader, size_t size)
{
    if (reader->failed || size > reader->size) {
        reader->failed = true;
        return NULL;
    }
    const uint8_t *data = reader->data;
    if (size) {
        reader->data += size;
        reader->size -= size;
    }
    return data;
}

uint64_t reader_uint(struct reader *reader)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const uint8_t *digit = reader_take(reader, 1);
        if (!digit)
            break;
        value |= (uint64_t)(*digit & 0x7f) << shift;
        if (!(*digit & 0x80))
            return value;
    }
    reader->failed = true;
    return 0;
}

int64_t reader_int(struct reader *reader)
{
    uint64_t value = reader_uint(reader);
    return (int64_t)(value >> 1 ^ (value & 1 ? UINT64_MAX : 0));
}

double reader_real(struct reader *reader)
{
    uint64_t bits = 0;
    const void *data = reader_take(reader, sizeof bits);
    if (data)
        memcpy(&bits, data, sizeof bits);
    bits = le64toh(bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

const char *reader_text(struct reader *reader)
{
    size_t size = reader_uint(reader);
    const char *text = size ? reader_take(reader, size) : NULL;
    if (text && text[size - 1]) {
        reader->failed = true;
        return NULL;
    }
    return text;
}
