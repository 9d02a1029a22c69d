#include "db/statement.h"

#include "base/embed.h"
#include "base/hash.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>

EMBED(db_queries, "db/queries.sql");
EMBED(db_centre_queries, "db/centre.sql");
EMBED(db_study_queries, "db/studies.sql");
EMBED(db_picture_queries, "db/pictures.sql");
EMBED(db_pending_queries, "db/pending.sql");

static const char HELD[] = "another process keeps it locked";

enum { STEPS_BETWEEN_RENEWALS = 10000 };

static const char *sqlite_reason(sqlite3 *sqlite)
{
    int code = sqlite3_extended_errcode(sqlite), system = sqlite3_system_errno(sqlite);
    if (code == SQLITE_READONLY_DIRECTORY)
        return "its folder is read-only, and the journal goes there";
    if (code == SQLITE_READONLY_ROLLBACK)
        return "a search was killed while writing it, and the repair needs write access; copy it "
               "with its -journal file to a folder of your own";
    switch (sqlite3_errcode(sqlite)) {
    case SQLITE_BUSY:
        return HELD;
    case SQLITE_NOTADB:
        return "the file is not a database";
    case SQLITE_READONLY:
        return "the file is read-only";
    case SQLITE_CORRUPT:
        return "the file is damaged";
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
        return system ? strerror(system) : sqlite3_errmsg(sqlite);
    default:
        return sqlite3_errmsg(sqlite);
    }
}

void db_fail(struct db *db, const char *reason)
{
    if (db->failed)
        return;
    reason = reason ? reason : sqlite_reason(db->sqlite);
    error_set(&db->failure, "cannot %s the database %s: %s", db->verb, db->path, reason);
    db->held = reason == HELD;
    db->failed = true;
}

static sqlite3_stmt *prepare(struct db *db, const char *name)
{
    uint64_t key = hash_text(0, name);
    sqlite3_stmt *statement = table_get(&db->statements, key);
    if (statement)
        return statement;
    char *heading = xprintf("-- name: %s\n", name);
    const char *text = strstr(db_queries, heading);
    text = text ? text : strstr(db_centre_queries, heading);
    text = text ? text : strstr(db_study_queries, heading);
    text = text ? text : strstr(db_picture_queries, heading);
    text = text ? text : strstr(db_pending_queries, heading);
    free(heading);
    if (!text)
        db_fail(db, "a statement is missing from this build");
    else if (sqlite3_prepare_v2(db->sqlite, text, -1, &statement, NULL) != SQLITE_OK)
        db_fail(db, NULL);
    else
        table_put(&db->statements, key, statement);
    return statement;
}

static int bind_numbers(sqlite3_stmt *statement, int index, struct db_numbers numbers)
{
    sqlite3_str *list = sqlite3_str_new(NULL);
    sqlite3_str_appendall(list, "[");
    for (size_t i = 0; i < numbers.count; i++)
        sqlite3_str_appendf(list, i ? ",%d" : "%d", numbers.items[i]);
    sqlite3_str_appendall(list, "]");
    return sqlite3_bind_text(statement, index, sqlite3_str_finish(list), -1, sqlite3_free);
}

static int bind_value(sqlite3_stmt *statement, int index, const struct db_value *value)
{
    switch (value->type) {
    case DB_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case DB_REAL:
        return isfinite(value->real) ? sqlite3_bind_double(statement, index, value->real)
                                     : sqlite3_bind_null(statement, index);
    case DB_TEXT:
        return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
    case DB_BLOB:
        return sqlite3_bind_blob64(statement, index, value->blob->data, value->blob->size,
                                   SQLITE_STATIC);
    default:
        return bind_numbers(statement, index, value->numbers);
    }
}

sqlite3_stmt *db_query(struct db *db, const char *name, const struct db_value *values)
{
    sqlite3_stmt *statement = db->failed ? NULL : prepare(db, name);
    for (int i = 0; statement && values && values[i].type != DB_END; i++)
        if (bind_value(statement, i + 1, &values[i]) != SQLITE_OK)
            db_fail(db, NULL);
    return statement;
}

bool db_next(struct db *db, sqlite3_stmt *rows)
{
    int result = db->failed ? SQLITE_DONE : sqlite3_step(rows);
    if (result == SQLITE_ROW)
        return true;
    if (result != SQLITE_DONE)
        db_fail(db, NULL);
    sqlite3_reset(rows);
    return false;
}

void db_execute(struct db *db, const char *name, const struct db_value *values)
{
    db_next(db, db_query(db, name, values));
}

struct db_value db_list(const char *list, struct arena *arena)
{
    return TEXT(list ? arena_printf(arena, ",%s,", list) : NULL);
}

static int has_lost_turn(void *turns)
{
    return !turns_renew(turns, false);
}

static int has_surely_lost_turn(void *turns)
{
    return !turns_renew(turns, true);
}

/* Readers also ask for write access, to undo what a killed writer left half done. SQLite settles
 * for less on a read-only file, and so does a reader that cannot take turns in a read-only folder.
 * A network file system shows what others have written only to one who opens the file anew. */
void db_connect(struct db *db, enum db_mode mode, double patience)
{
    patience = fmin(patience, db->most_patience);
    int reason = db->turns.folder && !db->failed ? turns_take(&db->turns, patience) : 0;
    if (reason == EBUSY || (reason && mode == DB_WRITE))
        db_fail(db, reason == EBUSY ? HELD : strerror(reason));
    if (db->failed)
        return;
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* a mutex less in each malloc; later calls fail */
    /* The prefix keeps names such as ":memory:" and "file:x" plain file names. */
    char *name = xprintf("%s%s", db->path[0] == '/' ? "" : "./", db->path);
    int flags = SQLITE_OPEN_READWRITE | (mode == DB_WRITE ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(name, &db->sqlite, flags | SQLITE_OPEN_NOMUTEX,
                        db->turns.lockless ? "unix-none" : NULL) != SQLITE_OK)
        db_fail(db, NULL);
    else
        sqlite3_busy_timeout(db->sqlite, (int)(1000 * patience));
    free(name);
    if (db->turns.token && !db->failed) {
        sqlite3_progress_handler(db->sqlite, STEPS_BETWEEN_RENEWALS, has_lost_turn, &db->turns);
        sqlite3_commit_hook(db->sqlite, has_surely_lost_turn, &db->turns);
    }
}

void db_disconnect(struct db *db)
{
    TABLE_EACH (sqlite3_stmt, statement, db->statements)
        sqlite3_finalize(statement);
    table_free(&db->statements);
    sqlite3_close(db->sqlite);
    db->sqlite = NULL;
    turns_give(&db->turns);
}

void db_start(struct db *db, enum db_mode mode, double patience)
{
    db->verb = mode == DB_WRITE ? "write" : "read";
    db->held = false;
    patience = fmin(patience, db->most_patience);
    if (!db->sqlite)
        db_connect(db, mode, patience);
    if (!db->failed)
        sqlite3_busy_timeout(db->sqlite, (int)fmin(fmax(1000 * patience, 0), INT_MAX));
    db_execute(db, mode == DB_WRITE ? "begin_writing" : "begin_reading", NULL);
}

int db_finish(struct db *db, bool keep, struct error *error)
{
    if (keep)
        db_execute(db, "commit", NULL);
    int result = db->failed ? error_set(error, "%s", db->failure.text) : 0;
    db->failed = false;
    if (db->sqlite && !sqlite3_get_autocommit(db->sqlite))
        db_execute(db, "rollback", NULL);
    db->failed = false;
    db->run = 0;
    if (db->turns.folder)
        db_disconnect(db);
    return result;
}

double db_real(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
                                                           : sqlite3_column_double(row, column);
}

const char *db_text(sqlite3_stmt *row, int column, struct arena *arena)
{
    return arena_strdup(arena, (const char *)sqlite3_column_text(row, column));
}

struct db_numbers db_numbers(sqlite3_stmt *row, int column, struct arena *arena)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    int *items = arena_alloc(arena, (size_t)sqlite3_column_bytes(row, column) / 2 * sizeof *items);
    size_t count = 0;
    for (char *end = NULL; text && (*text == '[' || *text == ','); text = end) {
        long number = strtol(text + 1, &end, 10);
        if (end == text + 1)
            break;
        items[count++] = (int)number;
    }
    return (struct db_numbers){items, count};
}
