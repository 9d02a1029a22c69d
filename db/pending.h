/* Runs that could not be stored when they were made. Each is a database of its own, in the folder
 * DATABASE-pending, until the next process that opens the database takes it in. */
#pragma once

#include "db/db.h"
#include "db/record.h"

/* A temporary database that stands in for `db`, with the run in it, whose id it sets. As far as
 * `db` can be read, the run and its findings get the numbers that they would get there. */
struct db *db_open_substitute(struct db *db, struct db_run *run, struct error *error);

/* Copies the only run of `from` into `db`, in place of an earlier state of that run. Returns its id
 * there. If it must be left pending, returns 0 and says why; if that fails too, -1. */
int64_t db_hand_over(struct db *db, struct db *from, struct error *error);

/* Within db/: whether runs are pending for the file of that name. */
bool pending_exist(const char *path);

/* Within db/: copies those into `db` for at most so many seconds; with `remove`, it then removes
 * their files. Returns false if some could not be written. */
bool pending_take_in(struct db *db, const char *path, double seconds, bool remove);
