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

static struct db_night night_of(sqlite3_stmt *row)
{
    struct db_night night = {.started = db_real(row, 0),
                             .accepted = sqlite3_column_int(row, 2),
                             .value = db_real(row, 3),
                             .runs = sqlite3_column_int(row, 4),
                             .run = sqlite3_column_int64(row, 5)};
    while (night.status < NIGHT_NOT_RUN &&
           strcmp(night_statuses[night.status], (const char *)sqlite3_column_text(row, 1)) != 0)
        night.status++;
    return night;
}

int db_read_history(struct db *db, const struct db_night *like, night_list *history,
                    struct error *error)
{
    db_start(db, DB_READ, 2 * DB_PATIENCE);
    DB_EACH(row, db, "history", TEXT(like->application), TEXT(like->partition),
            TEXT(like->objective))
    {
        struct db_night night = night_of(row);
        night.comparable = sqlite3_column_int(row, 6);
        VEC_PUSH(*history, night);
    }
    return db_finish(db, false, error);
}

int db_read_nights(struct db *db, night_list *nights, struct arena *arena, struct error *error)
{
    db_start(db, DB_READ, DB_PATIENCE);
    for (sqlite3_stmt *row = db_query(db, "nights", NULL); db_next(db, row);) {
        struct db_night night = night_of(row);
        night.application = db_text(row, 6, arena);
        night.partition = db_text(row, 7, arena);
        night.objective = db_text(row, 8, arena);
        night.baseline = db_real(row, 9);
        night.slowdown = db_real(row, 10);
        night.since = db_real(row, 11);
        night.function = db_text(row, 12, arena);
        night.cause = db_text(row, 13, arena);
        night.changes = db_text(row, 14, arena);
        night.note = db_text(row, 15, arena);
        VEC_PUSH(*nights, night);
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
