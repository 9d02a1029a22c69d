/* The database of runs. */
#pragma once

#include "base/error.h"

enum db_mode {
    DB_READ,  /* the file must exist; nothing is created */
    DB_WRITE, /* creates it, and proves that it can be written */
};

/* Migrates an older database, and refuses a newer one or another program's untouched. */
struct db *db_open(const char *path, enum db_mode mode, struct error *error);
void db_close(struct db *db);

/* An empty one that is gone once it is closed. */
struct db *db_open_temporary(struct error *error);

/* Whether db_open could open it for writing. Nothing is created or changed. */
int db_check(const char *path, struct error *error);
