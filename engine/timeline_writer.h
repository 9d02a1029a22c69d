/* Within engine/: an OTF2 archive that is being written. */
#pragma once

#include "engine/timeline.h"

#include <otf2/otf2.h>

struct written_region {
    const char *name, *path;
    int line;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
};

struct written_line {
    const char *path;
    int line;
};

struct written_comm {
    bool world;
    VEC(int) members; /* as far as collectives have shown them */
};

struct written_thread {
    size_t rank; /* its index in the step */
    uint64_t id, events;
};

/* What the tables hold has its position as its number. */
struct writer {
    const struct spool *spool;
    struct model *model;
    const struct step *step;
    OTF2_Archive *archive;
    struct table regions, lines, comms;
    VEC(struct written_thread) threads;
    double origin; /* on the engine's clock */
    uint64_t end;
};

/* Each returns a number; a new thing gets the next. */
uint32_t writer_region(struct writer *writer, struct written_region region);
uint32_t writer_line(struct writer *writer, const struct frame *frame);
uint32_t writer_comm(struct writer *writer, const struct record *record, int rank, bool world);

enum { LINE_ATTRIBUTE = 0 };

/* timeline_events.c: writes the threads of one rank. */
void timeline_write_rank(struct writer *writer, const struct rank *rank);

/* timeline_transfers.c */

/* The numbers that tie a request's end to its start. A zeroed one is empty. */
struct request_ids {
    struct table batches; /* of calls that start several, by their entry */
};

/* Writes what one record of a call says, at the call's entry or at its end. */
void timeline_write_transfer(struct writer *writer, OTF2_EvtWriter *out, struct request_ids *ids,
                             const struct address *site, const struct record *record, int rank,
                             bool at_end, uint64_t time);
