/* The user's functions and lines at the agents' addresses. */
#pragma once

#include "engine/evidence.h"

struct frame {
    const char *function, *path;
    int line;
    bool inlined; /* into the next frame */
    bool foreign; /* a site in code that is not the user's: only the stack knows the user's line */
    struct binary binary;
    uint64_t start, offset; /* of the machine function, and of this place in it */
    uint64_t key;           /* of the function */
};

struct frame_list {
    const struct frame *items;
    size_t count;
};

struct frames *frames_create(void);
void frames_destroy(struct frames *frames);

struct symbols *frames_symbols(struct frames *frames);

/* The user's frames of a call path, innermost first. A path that has none gets one without a name,
 * for the library that it is in. A site has one. None is in Sounder's own libraries. */
struct frame_list frames_of(struct frames *frames, const struct address *address);

/* The function's name, or else its object and address. */
const char *frame_name(const struct frame *frame, struct arena *arena);
/* That, with the file and line where they are known. */
const char *frame_text(const struct frame *frame, struct arena *arena);

/* As symbols_shape, of the machine function that has the frame. */
struct code_shape frames_shape(struct frames *frames, const struct frame *frame);

/* Writes all that has been found out as records; and takes those in again, after their places. */
void frames_write(const struct frames *frames, struct link *link);
bool frames_take(struct frames *frames, const struct evidence *evidence, enum wire_type type,
                 struct reader record);
