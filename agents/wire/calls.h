/* MPI calls as the probe records them. */
#pragma once

#include <stdint.h>

/* These two are the data model's CallKind and Shape. */
enum call_kind {
    KIND_Setup,
    KIND_Teardown,
    KIND_PointToPoint,
    KIND_Completion,
    KIND_Poll,
    KIND_Group,
    KIND_OneSided,
    KIND_Io,
    KIND_COUNT
};
enum shape {
    SHAPE_Barrier,
    SHAPE_AllToAll,
    SHAPE_FromRoot,
    SHAPE_ToRoot,
    SHAPE_Scan,
    SHAPE_Neighbours
};

enum call_id {
#define CALL(Name, ...) CALL_##Name,
#include "agents/wire/mpi_calls.def"
    CALL_COUNT
};

/* Such as "MPI_Wait". An id that is out of range stands for some other call. */
const char *call_name(uint32_t id);
enum call_kind call_kind(uint32_t id);

/* Messages of class n have less than 2^n bytes, and at least half of that. */
enum { SIZE_CLASSES = 65 };

static inline unsigned size_class_of(uint64_t bytes)
{
    return bytes ? 64 - (unsigned)__builtin_clzll(bytes) : 0;
}

struct message_total {
    uint64_t count, bytes;
};

/* The messages that a waiting call has as `later`, and how many calls it looks ahead for them. */
enum { LATER_MESSAGES = 4, LATER_RECORDS = 256 };

enum { NO_RANK = -1, MANY_RANKS = -2 };

/* An access is a call on a window, for the target `peer`. Under a lock it is RECORD_NUMBERED,
 * `posted` is when the lock was granted and `shape` whether it is exclusive; the release ends it.
 */
enum record_kind { RECORD_PLAIN, RECORD_SEND, RECORD_RECEIVE, RECORD_COLLECTIVE, RECORD_ACCESS };

enum {
    RECORD_STARTS = 1,   /* the call starts this transfer */
    RECORD_ENDS = 2,     /* it completes it */
    RECORD_PEEKS = 4,    /* it finds the message and leaves it */
    RECORD_NUMBERED = 8, /* so its partner can be looked for */
    RECORD_FIRST = 16,   /* of its call */
    RECORD_LAST = 32,
    RECORD_CUT = 64, /* the call's further records are missing */
};

enum { NEIGHBOUR_BITS = 32 }; /* in a larger communicator, such a collective is not matched */

/* A call has one record for each transfer that it takes part in, or one plain record. */
struct record {
    uint64_t enter, leave;
    uint64_t posted; /* when the transfer's starting call was entered */
    uint64_t bytes;
    uint32_t comm;   /* alike on all members; modulo GROUP_KEYS it depends on the members alone */
    uint32_t number; /* in the order of its communicator, peer and tag */
    int32_t peer;    /* a world rank: the other end, or the root */
    union {
        int32_t tag;
        int32_t size; /* of a collective's communicator */
    };
    int32_t member; /* the caller's rank in that communicator */
    uint32_t site;
    uint8_t kind, flags, shape, activity;
    uint32_t neighbours; /* of a neighbourhood collective: a bit for each member that sends here */
};

_Static_assert(sizeof(struct record) == 64, "a record fills one cache line");

/* Messages are numbered for each tag modulo this prime, so ever-growing tags need bounded
 * memory. */
enum { TAG_CLASSES = 4093 };
