/* Within db/: runs the named statements of the .sql files. After a failure they all do nothing
 * until db_finish reports it, so a sequence of them is checked once, at its end. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "base/table.h"
#include "db/db.h"
#include "db/record.h"
#include "db/turns.h"

#include <sqlite3.h>

#define DB_PATIENCE 30.0 /* seconds to wait for other users, unless the caller says otherwise */

struct db {
    sqlite3 *sqlite;
    char *path;
    struct turns turns;      /* where they are needed, it is connected only during a transaction */
    struct table statements; /* prepared, by the hash of their name */
    int64_t run;             /* that the transaction writes; else 0 */
    const char *verb;        /* "read" or "write", for messages */
    double most_patience;
    bool unprepared;            /* it has not been migrated, or even looked at */
    bool held;                  /* by another process, at the last failure */
    const char *const *command; /* as db_expect_run has it */
    struct arena arena;
    bool failed;
    struct error failure;
};

struct db_value {
    enum { DB_END, DB_INTEGER, DB_REAL, DB_TEXT, DB_NUMBERS, DB_BLOB } type;
    union {
        int64_t integer;
        double real;
        const char *text;
        struct db_numbers numbers;
        const struct bytes *blob;
    };
};

#define INTEGER(value) ((struct db_value){DB_INTEGER, .integer = (int64_t)(value)})
#define REAL(value) ((struct db_value){DB_REAL, .real = (value)})
#define TEXT(value) ((struct db_value){DB_TEXT, .text = (value)})
#define NUMBERS(value) ((struct db_value){DB_NUMBERS, .numbers = (value)})
#define BLOB(value) ((struct db_value){DB_BLOB, .blob = (value)})
#define VALUES(...) ((const struct db_value[]){__VA_ARGS__, {.type = DB_END}})

/* A list with commas, as the statements take it; it may be NULL. */
struct db_value db_list(const char *list, struct arena *arena);

/* A temporary copy of a file that nobody changes, in the present format; or NULL. */
struct db *db_open_image(const char *path);

/* Opens the file, if need be once it is our turn; and closes it. */
void db_connect(struct db *db, enum db_mode mode, double patience);
void db_disconnect(struct db *db);

/* Starts a transaction, waiting at most `patience` seconds for other users. */
void db_start(struct db *db, enum db_mode mode, double patience);
/* Commits if `keep` is set and nothing failed, and else rolls back. Reports the first failure. */
int db_finish(struct db *db, bool keep, struct error *error);

/* Records a failure with its reason, or with SQLite's if that is NULL. */
void db_fail(struct db *db, const char *reason);

/* Binds the values, which may be NULL for none; their texts must outlive the loop over db_next. */
sqlite3_stmt *db_query(struct db *db, const char *name, const struct db_value *values);
/* Moves to the next row; false after the last one and after a failure. */
bool db_next(struct db *db, sqlite3_stmt *rows);
/* Loops with `row` over the result of a statement. */
// NOLINTBEGIN(bugprone-macro-parentheses): `row` is a new variable's name
#define DB_EACH(row, db, name, ...)                                                                \
    for (sqlite3_stmt *row = db_query(db, name, VALUES(__VA_ARGS__)); db_next(db, row);)
// NOLINTEND(bugprone-macro-parentheses)

/* Runs a statement that gives no rows. */
void db_execute(struct db *db, const char *name, const struct db_value *values);

/* Columns of the current row, with NULL as record.h has it. */
double db_real(sqlite3_stmt *row, int column);
const char *db_text(sqlite3_stmt *row, int column, struct arena *arena);
struct db_numbers db_numbers(sqlite3_stmt *row, int column, struct arena *arena);

/* read.c: gives a snapshot the inputs of its hypotheses, and the evidence in those rows. */
struct db_snapshot;
void db_read_grounds(struct db *db, struct db_snapshot *snapshot, sqlite3_stmt *row);
