/* Reads a probe's ring of calls while the probe overwrites it, and finds the other half of a
 * transfer in it by its number. Positions count records from the start of the run. */
#pragma once

#include "agents/wire/shared.h"

#include <stdbool.h>

struct ring {
    const struct shared *shared;
    uint64_t examined; /* calls of which a record was copied out, each counted once */

    uint16_t *marks;          /* for each record, its lap and its marks */
    struct ring_index *index; /* of the numbered transfers; made when a search first needs it */
};

void ring_release(struct ring *ring);

uint64_t ring_head(const struct ring *ring);
/* The oldest position that the probe will not be overwriting soon. */
uint64_t ring_tail(const struct ring *ring);

/* A record in place. It may change at any moment, so it can only guide a choice. */
const struct record *ring_peek(const struct ring *ring, uint64_t position);

/* Copies a record out; false if it is not in the ring. */
bool ring_read(struct ring *ring, uint64_t position, struct record *record);

enum ring_mark { MARK_COPIED = 1, MARK_LONG = 2, MARK_BLAMED = 4 };

/* Sets a mark on a record, and returns whether it had it. */
bool ring_mark(struct ring *ring, uint64_t position, enum ring_mark mark);
bool ring_marked(const struct ring *ring, uint64_t position, enum ring_mark mark);

/* The position of the first call that was left at or after that time. */
uint64_t ring_locate(const struct ring *ring, uint64_t ticks);

/* A numbered transfer. `peer` and `tag` matter only for messages. */
struct wanted {
    uint8_t kind, part; /* RECORD_STARTS or RECORD_ENDS */
    uint32_t comm, number;
    int32_t peer, tag;
};

enum search { SEARCH_FOUND, SEARCH_NOT_YET, SEARCH_LOST };

/* Looks around the time `near`, then in the index. *resume is 0 at first; after SEARCH_NOT_YET it
 * lets the next search for the same transfer skip the first part. */
enum search ring_find(struct ring *ring, struct wanted wanted, uint64_t near, uint64_t *resume,
                      struct record *found);
