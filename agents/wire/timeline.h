/* What the agents send for a trace. An empty request switches the instrument on. It answers with
 * pieces: a head, and then so many items of one kind. Both ends are the same build. */
#pragma once

#include "agents/wire/calls.h"

enum piece_kind { PIECE_CALLS, PIECE_MARKS };

struct piece_head {
    uint64_t process, kind, count;
    uint64_t lost;  /* items of that kind so far */
    uint64_t ticks; /* a moment, and the same on the engine's clock */
    double time, tick;
    int32_t master; /* the process's first thread */
};

struct piece_call {
    struct record record;
    uint64_t site;
    int32_t tid;
};

enum mark_kind { MARK_SAMPLE, MARK_REGION, MARK_BARRIER, MARK_LOCK };

/* A sample at a call path, or a thread's spell at a site. */
struct piece_mark {
    uint64_t from, to, place;
    int32_t tid;
    uint32_t kind;
};
