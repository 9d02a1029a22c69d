/* What the database keeps of nightly campaigns. Unknown is as in record.h. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "db/db.h"
#include "db/record.h"

enum night_status {
    NIGHT_LEARNING, /* it has too few earlier nights to be judged */
    NIGHT_OK,
    NIGHT_FASTER,
    NIGHT_REGRESSION,
    NIGHT_FAILED,
    NIGHT_NOT_RUN,
};

extern const char *const night_statuses[NIGHT_NOT_RUN + 1];

/* The objective of an application that gives no figure. */
#define NIGHT_TIME "time"

/* One application in one night. */
struct db_night {
    const char *application, *partition, *objective;
    double started;
    enum night_status status;
    bool accepted, comparable; /* of a history's; the second if its run still has evidence */
    double value;
    int runs;
    int64_t run;
    double baseline, slowdown, since;
    const char *function, *cause, *changes, *note;
    double seconds; /* that it took tonight; not stored */
};

typedef VEC(struct db_night) night_list;

int db_put_night(struct db *db, const struct db_night *night, struct error *error);

/* Appends the earlier nights of that one's kind that have a value, the oldest first, without their
 * texts. */
int db_read_history(struct db *db, const struct db_night *like, night_list *history,
                    struct error *error);

/* Makes the application's last night the start of its baseline, in those partitions (a list with
 * commas) or in all. Returns how many histories that were, or -1. */
int db_accept_night(struct db *db, const char *application, const char *partitions,
                    struct error *error);

/* The latest nights of each history, which follow each other; the oldest first. */
int db_read_nights(struct db *db, night_list *nights, struct arena *arena, struct error *error);
