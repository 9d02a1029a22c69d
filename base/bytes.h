/* Numbers and strings as bytes, for what crosses a socket. Integers take 1 to 10 bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A growing buffer; a zeroed one is empty. */
struct bytes {
    uint8_t *data;
    size_t size, capacity;
};

void bytes_put(struct bytes *bytes, const void *data, size_t size);
void bytes_put_uint(struct bytes *bytes, uint64_t value);
void bytes_put_int(struct bytes *bytes, int64_t value);
void bytes_put_real(struct bytes *bytes, double value);
/* NULL is kept apart from the empty string. */
void bytes_put_text(struct bytes *bytes, const char *text);
/* Removes the first `size` bytes. */
void bytes_drop(struct bytes *bytes, size_t size);
void bytes_free(struct bytes *bytes);

/* Reading past the end, or a malformed value, sets `failed` and yields zero or NULL from then on,
 * so a decoder checks once, at its end. */
struct reader {
    const uint8_t *data;
    size_t size;
    bool failed;
};

/* Both point into the reader's data. */
const void *reader_take(struct reader *reader, size_t size);
const char *reader_text(struct reader *reader);
uint64_t reader_uint(struct reader *reader);
int64_t reader_int(struct reader *reader);
double reader_real(struct reader *reader);
