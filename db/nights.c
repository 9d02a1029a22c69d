#include "db/nights.h"

#include "db/statement.h"

#include <string.h>

const char *const night_statuses[] = {"learning",   "ok",     "faster",
                                      "regression", "failed", "not run"};

int db_put_night(struct db *db, const struct db_night *night, struct error *error)
{
    db_start(db, DB_WRITE, 2 * DB_PATIENCE);
    db_execute(db, "put_night",
               VALUES(TEXT(night->application), TEXT(night->partition), TEXT(night->objective),
                      REAL(night->started), TEXT(night_statuses[night->status]), REAL(night->value),
                      INTEGER(night->runs), INTEGER(night->run), REAL(night->baseline),
                      REAL(night->slowdown), REAL(night->since), TEXT(night->function),
                      TEXT(night->cause), TEXT(night->changes), TEXT(night->note)));
    return db_finish(db, true, error);
}

int db_read_history(struct db *db, const struct db_night *like, night_list *history,
                    struct error *error)
{
    db_start(db, DB_READ, 2 * DB_PATIENCE);
    DB_EACH(row, db, "history", TEXT(like->application), TEXT(like->partition),
            TEXT(like->objective))
    {
        struct db_night night = {.started = db_real(row, 0),
                                 .accepted = sqlite3_column_int(row, 2),
                                 .value = db_real(row, 3),
                                 .runs = sqlite3_column_int(row, 4),
                                 .run = sqlite3_column_int64(row, 5),
                                 .comparable = sqlite3_column_int(row, 6)};
        while (night.status < NIGHT_NOT_RUN &&
               strcmp(night_statuses[night.status], (const char *)sqlite3_column_text(row, 1)) != 0)
            night.status++;
        VEC_PUSH(*history, night);
    }
    return db_finish(db, false, error);
}

int db_accept_night(struct db *db, const char *application, const char *partitions,
                    struct error *error)
{
    struct arena arena = {0};
    db_start(db, DB_WRITE, DB_PATIENCE);
    db_execute(db, "accept_nights", VALUES(TEXT(application), db_list(partitions, &arena)));
    int count = db->failed ? 0 : sqlite3_changes(db->sqlite);
    arena_free(&arena);
    return db_finish(db, true, error) < 0 ? -1 : count;
}
