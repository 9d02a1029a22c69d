/* The database of runs. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

enum db_mode {
    DB_READ,  /* the file must exist; nothing is created */
    DB_WRITE, /* creates it, and proves that it can be written */
};

/* Migrates an older database, and refuses a newer one or another program's untouched. Takes in
 * the runs that are pending. */
struct db *db_open(const char *path, enum db_mode mode, struct error *error);
void db_close(struct db *db);

/* Seconds that a job may wait for another user of the database. */
#define DB_MOMENT 0.05

/* For writing, on behalf of a job: a database that another process holds is no failure, and is not
 * waited for. Call db_prepare before the first write. */
struct db *db_open_at_once(const char *path, struct error *error);

/* Makes up for what db_open_at_once could not do. */
int db_prepare(struct db *db, struct error *error);

/* From now on nothing waits longer than so many seconds for other users. */
void db_limit_patience(struct db *db, double seconds);

/* Whether the last failure was that another process held it. */
bool db_is_held(const struct db *db);

/* An empty one that is gone once it is closed. */
struct db *db_open_temporary(struct error *error);

/* Whether db_open could open it for writing. Nothing is created or changed. */
int db_check(const char *path, struct error *error);
