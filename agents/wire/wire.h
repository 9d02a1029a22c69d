/* The records of records.def as structs, and a connection that carries them without ever
 * blocking. */
#pragma once

#include "base/bytes.h"

enum { WIRE_VERSION = 6, WIRE_LIMIT = 64 << 20 }; /* the limit is one record's size */

enum { CENSUS_EXPERIMENT = 1 };

#define CALLERS "callers"
#define ASKED_BY_ENGINE UINT64_MAX

/* How the values of several addresses or ranks make one. */
enum fold { FOLD_SUM, FOLD_MAX };

enum blame_kind {
    BLAME_CPU,      /* late ranks ran at this call path, less the waiting ranks */
    BLAME_BLOCKED,  /* likewise, off the CPU */
    BLAME_MPI,      /* likewise, inside calls of this site */
    BLAME_OBSERVED, /* the waiting that those three were compared for */
    BLAME_TOTAL,    /* the stratum's waiting in the whole run */
    BLAME_KINDS,
};

/* A process vanishes by a signal, _exit() or exec. */
enum process_end { END_NOT_YET, END_EXITED, END_VANISHED };

enum note_kind {
    NOTE_UNPROBED, /* a process runs without the probe */
    NOTE_FORKED,   /* a forked one does */
    NOTE_SAMPLING, /* the probe's timer stands in for perf events */
    NOTE_LIMIT,
};

#define WIRE_uint uint64_t
#define WIRE_int int64_t
#define WIRE_real double
#define WIRE_text const char *
#define WIRE_blob struct reader

enum wire_type {
#define WIRE(name, fields) WIRE_TYPE_##name,
#include "agents/wire/records.def"
};

/* wire_put_NAME queues a record. wire_get_NAME decodes one, and returns false if it is malformed;
 * its texts and blobs point into the frame. */
struct link;
#define FIELD(type, name) WIRE_##type name;
#define WIRE(name, fields)                                                                         \
    struct wire_##name {                                                                           \
        fields                                                                                     \
    };                                                                                             \
    void wire_put_##name(struct link *link, const struct wire_##name *record);                     \
    bool wire_get_##name(struct reader frame, struct wire_##name *record);
#include "agents/wire/records.def"

/* Once it is broken it takes and gives nothing more. With a negative socket it only queues. */
struct link {
    int socket;
    bool broken;
    struct bytes in, out;
    size_t taken; /* of `in` */
};

/* Makes a TCP socket send at once, and notice within minutes that the other machine is gone. */
void link_tune(const struct link *link);
void link_close(struct link *link);

/* Sends what the socket takes now. */
void link_flush(struct link *link);

/* Reads what has arrived. That invalidates the frames given so far. */
void link_receive(struct link *link);

/* Gives the next whole record that was received. One that is larger than `limit` breaks the
 * link. */
bool link_next(struct link *link, size_t limit, enum wire_type *type, struct reader *frame);

/* Takes the next record off a stream that is whole. At a damaged one it sets `failed`. */
bool wire_next(struct reader *stream, enum wire_type *type, struct reader *frame);

static inline struct reader wire_blob(const struct bytes *bytes)
{
    return (struct reader){.data = bytes->data, .size = bytes->size};
}
