/* The memory that the kernel fills with a perf event's records. It is locked, and a user has little
 * of that: 516 KiB for each CPU by default, and `ulimit -l`. So the agent's buffers share it, and
 * the largest shrink when another does not fit. */
#pragma once

#include "base/vec.h"

#include <linux/perf_event.h>
#include <stdbool.h>

struct buffer {
    int descriptor;     /* the event's, or -1 if it has been given up: then the size is fixed */
    size_t size, least; /* of the data, a power of two; and what it must not fall below */
    bool expendable;    /* it shrinks first, and gives way altogether to one that is not */
    struct perf_event_mmap_page *control; /* NULL once it has given way */
    VEC(char) saved;                      /* the records that it held when it shrank */
};

/* Maps `size` bytes or fewer. The buffer must stay at its address until buffer_close. Returns -1 if
 * no room can be made. */
int buffer_map(struct buffer *buffer);

/* Unmaps it, if it is mapped, and closes the descriptor. */
void buffer_close(struct buffer *buffer);

/* Maps it anew at that size, if that is less. No record is lost. */
void buffer_shrink(struct buffer *buffer, size_t size);

bool buffer_is_empty(const struct buffer *buffer);

/* Hands over the records in order. The handler must not map a buffer. */
void buffer_drain(struct buffer *buffer,
                  void (*handler)(void *context, const struct perf_event_header *record),
                  void *context);

/* Whether locked memory has ever run out. */
bool buffers_are_scarce(void);
