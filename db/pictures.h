/* What the pictures of a run show; db/migrations/007-pictures.sql describes the fields. */
#pragma once

#include "db/read.h"

#define READING_TIME "time"

struct db_way {
    int step, place;
    const char *call;
    double seconds;
};

struct db_reading {
    int slot, place;
    const char *event;
    double moment, value;
};

struct db_window {
    int step;
    double start, end;
};

struct db_span {
    int step, rank, thread, kind, place;
    const char *call;
    double start, end, until;
};

struct db_arrow {
    int step, sender, sending_thread, receiver, receiving_thread;
    double sent, received, bytes;
};

/* Of a rank; that of rank -1 is the mean of those that were pooled. */
struct db_load {
    int step, rank;
    double lifetime, mpi_seconds, setup_seconds;
};

/* Within a transaction of db/write.h. */
void db_put_way(struct db *db, const struct db_way *way);
void db_put_reading(struct db *db, const struct db_reading *reading);
void db_put_window(struct db *db, const struct db_window *window);
void db_put_span(struct db *db, const struct db_span *span);
void db_put_arrow(struct db *db, const struct db_arrow *arrow);
/* Forgets all of the run's but its readings; or those of one slot. */
void db_clear_pictures(struct db *db);
void db_clear_slot(struct db *db, int slot);

/* The texts are the snapshot's. */
struct db_pictures {
    VEC(struct db_way) ways;
    VEC(struct db_reading) readings; /* by event, the time first, and slot; the largest first */
    VEC(struct db_window) windows;
    VEC(struct db_span) spans; /* by step, rank, thread, kind and start */
    VEC(struct db_arrow) arrows;
    VEC(struct db_load) loads;
};

/* Also gives the snapshot its studies, its hypotheses' inputs, and the evidence at the places of
 * all its findings. */
int db_read_pictures(struct db *db, struct db_snapshot *snapshot, struct db_pictures *pictures,
                     struct error *error);
/* Only the latest readings. */
int db_read_latest(struct db *db, struct db_snapshot *snapshot, struct db_pictures *pictures,
                   struct error *error);
void db_pictures_free(struct db_pictures *pictures);
