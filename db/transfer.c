#include "db/transfer.h"

#include "db/statement.h"

#include <string.h>

struct transfer {
    struct db *to, *from;
    int64_t run, job; /* in `to`; 0 until they are there */
};

/* The statements are made here, so that they cover every table and column of any format. */
static sqlite3_stmt *prepare(struct db *db, char *text)
{
    sqlite3_stmt *statement = NULL;
    if (!db->failed && sqlite3_prepare_v2(db->sqlite, text, -1, &statement, NULL) != SQLITE_OK)
        db_fail(db, NULL);
    sqlite3_free(text);
    return statement;
}

static int64_t finding_id(const struct transfer *transfer, sqlite3_stmt *finding)
{
    enum { HYPOTHESIS = 2 };
    int64_t id = 0;
    DB_EACH(row, transfer->to, "finding_id", INTEGER(transfer->run),
            INTEGER(sqlite3_column_int64(finding, HYPOTHESIS)))
    {
        id = sqlite3_column_int64(row, 0);
    }
    return id;
}

/* What a column has instead of its own value: an id, or 0 for a new one; else -1. */
static int64_t renumbered(const struct transfer *transfer, const char *table, sqlite3_stmt *row,
                          int column)
{
    const char *name = sqlite3_column_name(row, column);
    if (strcmp(name, "run") == 0)
        return transfer->run;
    if (column)
        return -1;
    return strcmp(table, "runs") == 0           ? transfer->run
           : strcmp(table, "findings") == 0     ? finding_id(transfer, row)
           : strcmp(table, "jobs") == 0         ? 0
           : strcmp(table, "job_problems") == 0 ? transfer->job
                                                : -1;
}

/* Returns the id of the last row. */
static int64_t copy_table(const struct transfer *transfer, const char *table)
{
    struct db *to = transfer->to;
    sqlite3_stmt *row = prepare(transfer->from, sqlite3_mprintf("SELECT * FROM \"%w\"", table));
    int columns = sqlite3_column_count(row);
    char *marks = xstrdup("?");
    for (int i = 1; i < columns; i++)
        xappend(&marks, ",?");
    sqlite3_stmt *insert =
        row ? prepare(to, sqlite3_mprintf("REPLACE INTO \"%w\" VALUES (%s)", table, marks)) : NULL;
    while (insert && !to->failed && db_next(transfer->from, row)) {
        for (int i = 0; i < columns; i++) {
            int64_t id = renumbered(transfer, table, row, i);
            if (id < 0)
                sqlite3_bind_value(insert, i + 1, sqlite3_column_value(row, i));
            else if (id)
                sqlite3_bind_int64(insert, i + 1, id);
            else
                sqlite3_bind_null(insert, i + 1);
        }
        db_next(to, insert);
    }
    sqlite3_finalize(row);
    sqlite3_finalize(insert);
    free(marks);
    return to->failed ? 0 : sqlite3_last_insert_rowid(to->sqlite);
}

/* Findings keep their numbers, and readings are a history whose start only `to` may have. */
static void clear_table(const struct transfer *transfer, const char *table)
{
    if (strcmp(table, "findings") == 0) {
        db_execute(transfer->to, "withdraw_findings", VALUES(INTEGER(transfer->run)));
    } else if (strcmp(table, "readings") != 0) {
        sqlite3_stmt *removal =
            prepare(transfer->to, sqlite3_mprintf("DELETE FROM \"%w\" WHERE run = %lld", table,
                                                  (long long)transfer->run));
        db_next(transfer->to, removal);
        sqlite3_finalize(removal);
    }
}

static void copy_all(struct transfer *transfer)
{
    transfer->run = copy_table(transfer, "runs");
    copy_table(transfer, "texts");
    for (sqlite3_stmt *row = db_query(transfer->to, "tables_of_runs", NULL);
         db_next(transfer->to, row);) {
        const char *table = (const char *)sqlite3_column_text(row, 0);
        clear_table(transfer, table);
        copy_table(transfer, table);
    }
    db_execute(transfer->to, "drop_problems_of_run", VALUES(INTEGER(transfer->run)));
    db_execute(transfer->to, "drop_job_of_run", VALUES(INTEGER(transfer->run)));
    transfer->job = copy_table(transfer, "jobs");
    copy_table(transfer, "job_problems");
}

int64_t transfer_run(struct db *to, struct db *from, struct error *error)
{
    struct transfer transfer = {to, from, 0, 0};
    bool wanted = false;
    db_start(from, DB_READ, DB_PATIENCE);
    db_start(to, DB_WRITE, DB_PATIENCE);
    for (sqlite3_stmt *run = db_query(from, "only_run", NULL); db_next(from, run);) {
        wanted = true;
        DB_EACH(row, to, "same_run", TEXT((const char *)sqlite3_column_text(run, 1)),
                INTEGER(sqlite3_column_int64(run, 2)), REAL(db_real(run, 3)),
                INTEGER(sqlite3_column_int(run, 4)), REAL(db_real(run, 5)))
        {
            transfer.run = sqlite3_column_int64(row, 0);
            wanted = !sqlite3_column_int(row, 1);
        }
    }
    if (wanted)
        copy_all(&transfer);
    bool read = db_finish(from, false, error) == 0;
    return db_finish(to, read, error) < 0 ? -1 : read ? transfer.run : 0;
}
