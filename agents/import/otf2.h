/* Within agents/import/: an OTF2 archive that is being read. */
#pragma once

#include "agents/import/trace.h"
#include "base/arena.h"
#include "base/table.h"

#include <otf2/otf2.h>

/* The events of one location. */
struct stream {
    struct archive *archive;
    OTF2_LocationRef id;
    OTF2_LocationType type;
    OTF2_LocationGroupRef process;
    uint64_t promised;         /* events; some tools give too few */
    struct location *location; /* NULL unless it is a thread */

    OTF2_EvtReader *reader;
    uint64_t read;
    bool ended, alone; /* the second if it is its process's only thread */
    VEC(struct event) batch;
    size_t next;
    double bias, due; /* the second is its next event's time, with the first */
};

/* The counter for each value of a metric, or -1. */
struct metric {
    size_t count;
    int counters[];
};

/* What the trace has for each of OTF2's numbers, which are mostly small. */
struct numbered {
    void *small[1024];
    struct table large;
};

static inline void numbered_put(struct numbered *all, uint32_t number, void *value)
{
    if (number < COUNT_OF(all->small))
        all->small[number] = value;
    else
        table_put(&all->large, number, value);
}

static inline void *numbered_get(const struct numbered *all, uint32_t number)
{
    return number < COUNT_OF(all->small) ? all->small[number] : table_get(&all->large, number);
}

struct archive {
    struct replay *trace;
    OTF2_Reader *reader;
    const char *stem; /* the anchor's path without its suffix */
    struct arena arena;
    uint64_t origin, length;
    double tick;
    struct table streams;
    struct numbered regions, comms;
    struct table windows, metrics;
    struct table lines; /* of source code locations */
    struct table names; /* otf2_definitions.c's */
};

/* Reads the global definitions into the trace. */
bool otf2_define(struct archive *archive);

/* They add to the batch of the stream that is their user data. */
OTF2_EvtReaderCallbacks *otf2_event_callbacks(void);
