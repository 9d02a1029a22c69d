#include "db/pictures.h"

#include "db/statement.h"

#define INT(column) sqlite3_column_int(row, column)

void db_put_way(struct db *db, const struct db_way *way)
{
    db_execute(db, "put_way",
               VALUES(INTEGER(db->run), INTEGER(way->step), INTEGER(way->place), TEXT(way->call),
                      REAL(way->seconds)));
}

void db_put_reading(struct db *db, const struct db_reading *reading)
{
    db_execute(db, "put_reading",
               VALUES(INTEGER(db->run), INTEGER(reading->slot), TEXT(reading->event),
                      INTEGER(reading->place), REAL(reading->moment), REAL(reading->value)));
}

void db_put_window(struct db *db, const struct db_window *window)
{
    db_execute(
        db, "put_window",
        VALUES(INTEGER(db->run), INTEGER(window->step), REAL(window->start), REAL(window->end)));
}

void db_put_span(struct db *db, const struct db_span *span)
{
    db_execute(db, "put_span",
               VALUES(INTEGER(db->run), INTEGER(span->step), INTEGER(span->rank),
                      INTEGER(span->thread), INTEGER(span->kind), INTEGER(span->place),
                      TEXT(span->call), REAL(span->start), REAL(span->end), REAL(span->until)));
}

void db_put_arrow(struct db *db, const struct db_arrow *arrow)
{
    db_execute(db, "put_arrow",
               VALUES(INTEGER(db->run), INTEGER(arrow->step), INTEGER(arrow->sender),
                      INTEGER(arrow->sending_thread), INTEGER(arrow->receiver),
                      INTEGER(arrow->receiving_thread), REAL(arrow->sent), REAL(arrow->received),
                      REAL(arrow->bytes)));
}

void db_clear_pictures(struct db *db)
{
    static const char *const names[] = {"clear_profile", "clear_windows", "clear_spans",
                                        "clear_arrows"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        db_execute(db, names[i], VALUES(INTEGER(db->run)));
}

void db_clear_slot(struct db *db, int slot)
{
    db_execute(db, "clear_slot", VALUES(INTEGER(db->run), INTEGER(slot)));
}

static void read_readings(struct db *db, struct db_snapshot *snapshot, struct db_pictures *pictures,
                          bool latest)
{
    DB_EACH(row, db, "readings", INTEGER(snapshot->run.id), INTEGER(latest))
    {
        VEC_PUSH(pictures->readings,
                 (struct db_reading){INT(0), INT(1), db_text(row, 2, &snapshot->arena),
                                     db_real(row, 3), db_real(row, 4)});
    }
}

static void read_timeline(struct db *db, struct db_snapshot *snapshot, struct db_pictures *pictures)
{
    struct db_value run = INTEGER(snapshot->run.id);
    DB_EACH(row, db, "windows", run)
    {
        VEC_PUSH(pictures->windows, (struct db_window){INT(0), db_real(row, 1), db_real(row, 2)});
    }
    DB_EACH(row, db, "spans", run)
    {
        VEC_PUSH(pictures->spans,
                 (struct db_span){INT(0), INT(1), INT(2), INT(3), INT(4),
                                  db_text(row, 5, &snapshot->arena), db_real(row, 6),
                                  db_real(row, 7), db_real(row, 8)});
    }
    DB_EACH(row, db, "arrows", run)
    {
        VEC_PUSH(pictures->arrows,
                 (struct db_arrow){INT(0), INT(1), INT(2), INT(3), INT(4), db_real(row, 5),
                                   db_real(row, 6), db_real(row, 7)});
    }
}

int db_read_pictures(struct db *db, struct db_snapshot *snapshot, struct db_pictures *pictures,
                     struct error *error)
{
    struct db_value run = INTEGER(snapshot->run.id);
    db_start(db, DB_READ, DB_PATIENCE);
    DB_EACH(row, db, "ways", run)
    {
        VEC_PUSH(pictures->ways, (struct db_way){INT(0), INT(1), db_text(row, 2, &snapshot->arena),
                                                 db_real(row, 3)});
    }
    DB_EACH(row, db, "loads", run)
    {
        VEC_PUSH(pictures->loads, (struct db_load){INT(0), INT(1), db_real(row, 2), db_real(row, 3),
                                                   db_real(row, 4)});
    }
    read_readings(db, snapshot, pictures, false);
    read_timeline(db, snapshot, pictures);
    db_read_grounds(db, snapshot, db_query(db, "finding_evidence", VALUES(run)));
    return db_finish(db, false, error) < 0
               ? -1
               : db_read_studies(db, snapshot->run.id, &snapshot->studies, &snapshot->arena, error);
}

int db_read_latest(struct db *db, struct db_snapshot *snapshot, struct db_pictures *pictures,
                   struct error *error)
{
    db_start(db, DB_READ, DB_PATIENCE);
    read_readings(db, snapshot, pictures, true);
    return db_finish(db, false, error);
}

void db_pictures_free(struct db_pictures *pictures)
{
    VEC_FREE(pictures->ways);
    VEC_FREE(pictures->readings);
    VEC_FREE(pictures->windows);
    VEC_FREE(pictures->spans);
    VEC_FREE(pictures->arrows);
    VEC_FREE(pictures->loads);
}
