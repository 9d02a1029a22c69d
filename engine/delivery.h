/* Gets a search's commits into its database without waiting for other users of that. While it is
 * held, the commits go to a substitute in memory, which is handed over as a whole or left pending.
 */
#pragma once

#include "db/read.h"
#include "engine/store.h"

struct delivery {
    struct db *db;
    struct store *store;
    double patience; /* seconds that the end may wait */

    struct db *substitute;
    int64_t run;         /* in `db`; 0 while it is not there */
    bool behind;         /* `db` lacks the state that was last handed over */
    bool pending;        /* the latest state lies beside `db` */
    double delivered_at; /* or last tried as a whole; 0 before the first commit */
    double pause;
};

/* Chooses where the next commit goes, and sets the run's id to that there. NULL if there is no such
 * place for now. */
struct db *delivery_begin(struct delivery *delivery, struct db_run *run, struct error *error);

/* Takes the result of that commit. Returns true if it should be made again, at once. Otherwise the
 * status becomes 0 if the state is kept, in the database or pending; `error` says why it is not in
 * the database. */
bool delivery_end(struct delivery *delivery, struct db_run *run, int *status, struct error *error);

/* Turns to the substitute. False if there can be none. */
bool delivery_divert(struct delivery *delivery, struct db_run *run, struct error *error);

/* The run as last committed: from the database if that has it and can be read, else from the
 * substitute; or NULL. */
struct db_snapshot *delivery_read(const struct delivery *delivery, const struct db_run *run);
