/* Reads back all that is needed to evaluate a run again. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "base/vec.h"
#include "db/db.h"
#include "db/record.h"

struct db_archive {
    int64_t run;
    double wall_seconds;
    struct reader stream;
    VEC(struct db_file) files;
    struct arena arena;
};

/* Fails for a run that has none. The archive must be freed either way. */
int db_read_archive(struct db *db, int64_t run, struct db_archive *archive, struct error *error);
void db_archive_free(struct db_archive *archive);

/* The last complete run before that one with the same command, but for its credentials, and an
 * archive; else 0. Run 0 is the one that is expected. */
int64_t db_earlier_run(struct db *db, int64_t run);

/* Names the command of a run that is not stored yet. */
void db_expect_run(struct db *db, const char *const *command);
