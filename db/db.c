#include "db/db.h"

#include "base/embed.h"
#include "db/pending.h"
#include "db/sharing.h"
#include "db/statement.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

EMBED(db_migration_1, "db/migrations/001-searches.sql");
EMBED(db_migration_2, "db/migrations/002-figures.sql");
EMBED(db_migration_3, "db/migrations/003-evidence.sql");
EMBED(db_migration_4, "db/migrations/004-tunings.sql");
EMBED(db_migration_5, "db/migrations/005-centre.sql");
EMBED(db_migration_6, "db/migrations/006-loops.sql");
EMBED(db_migration_7, "db/migrations/007-pictures.sql");
EMBED(db_migration_8, "db/migrations/008-outputs.sql");
EMBED(db_migration_9, "db/migrations/009-verdicts.sql");
EMBED(db_views, "db/views.sql");

/* Format N is the result of the first N. */
static const char *const migrations[] = {db_migration_1, db_migration_2, db_migration_3,
                                         db_migration_4, db_migration_5, db_migration_6,
                                         db_migration_7, db_migration_8, db_migration_9};

enum {
    APPLICATION_ID = 0x536e6472, /* "Sndr" */
    FORMAT = COUNT_OF(migrations),
    SMALLEST_PAGE = 512,
};

/* Seconds that a reader waits for its chance to take in pending runs for good. */
static const double READERS_PATIENCE = 0.5;

/* Why SQLite need not be tried on this path, or NULL. */
static const char *obstacle(const char *path, enum db_mode mode)
{
    struct stat status;
    if (stat(path, &status) < 0) {
        if (errno != ENOENT)
            return strerror(errno);
        return mode == DB_READ ? "there is no such file; `sounder search` makes one, and --db "
                                 "names another"
                               : NULL;
    }
    if (S_ISDIR(status.st_mode))
        return "it is a folder";
    /* SQLite would take a file of one byte for an empty one, and overwrite it. */
    if (!S_ISREG(status.st_mode) || (status.st_size > 0 && status.st_size < SMALLEST_PAGE))
        return "the file is not a database";
    return NULL;
}

static void fail_to_create(struct db *db, int number)
{
    db_fail(db,
            number == ENOENT ? "its folder does not exist or takes no files" : strerror(number));
}

static void open_file(struct db *db, enum db_mode mode)
{
    const char *reason = obstacle(db->path, mode);
    if (reason) {
        db_fail(db, reason);
        return;
    }
    /* SQLite tries again without creating, which would hide why the file could not be made. */
    int number = mode == DB_WRITE ? sharing_create(db->path) : 0;
    if (number) {
        fail_to_create(db, number);
        return;
    }
    turns_open(&db->turns, db->path);
    db_connect(db, mode, DB_PATIENCE);
}

/* The file's format, which is 0 if it is empty. Fails unless this program may use the file. */
static int read_format(struct db *db)
{
    int format = 0;
    for (sqlite3_stmt *row = db_query(db, "identify", NULL); db_next(db, row);) {
        int application = sqlite3_column_int(row, 0);
        format = sqlite3_column_int(row, 1);
        bool empty = application == 0 && format == 0 && sqlite3_column_int(row, 2) == 0;
        if (!empty && (application != APPLICATION_ID || format < 1))
            db_fail(db, "it belongs to another program");
        else if (format > FORMAT)
            db_fail(db, "a newer version of Sounder wrote it; use that version, or another file");
    }
    return format;
}

static void run_script(struct db *db, const char *script)
{
    if (!db->failed && sqlite3_exec(db->sqlite, script, NULL, NULL, NULL) != SQLITE_OK)
        db_fail(db, NULL);
}

/* Pragmas take no parameters. */
static void set_pragma(struct db *db, const char *name, int value)
{
    char *script = xprintf("PRAGMA %s = %d", name, value);
    run_script(db, script);
    free(script);
}

/* Brings the file to the present format. Stamping it is a write even if nothing else is, so this
 * also proves that the file and its journal can be written. */
static int migrate(struct db *db, bool keep, struct error *error)
{
    db_start(db, DB_WRITE, DB_PATIENCE);
    int format = read_format(db); /* under the lock, since another search may have been first */
    for (int i = format; !db->failed && i < FORMAT; i++)
        run_script(db, migrations[i]);
    if (format < FORMAT)
        run_script(db, db_views);
    set_pragma(db, "application_id", APPLICATION_ID);
    set_pragma(db, "user_version", FORMAT);
    return db_finish(db, keep && format < FORMAT, error);
}

/* A file of an older format may be read-only, or in use by an older Sounder, so a reader migrates a
 * copy. SQLite keeps a database without a name in a temporary file. */
static void switch_to_copy(struct db *db)
{
    sqlite3 *copy = NULL;
    sqlite3_backup *backup = sqlite3_open("", &copy) == SQLITE_OK
                                 ? sqlite3_backup_init(copy, "main", db->sqlite, "main")
                                 : NULL;
    int status = backup ? sqlite3_backup_step(backup, -1) : SQLITE_CANTOPEN;
    sqlite3_backup_finish(backup);
    db_disconnect(db);
    turns_close(&db->turns);
    db->sqlite = copy;
    if (status != SQLITE_DONE)
        db_fail(db, sqlite3_errstr(status));
}

static struct db *create(const char *path, enum db_mode mode)
{
    struct db *db = xcalloc(1, sizeof *db);
    db->path = xstrdup(path);
    db->verb = mode == DB_WRITE ? "write" : "read";
    db->most_patience = INFINITY;
    return db;
}

int db_prepare(struct db *db, struct error *error)
{
    if (!db->unprepared)
        return 0;
    db->held = false;
    if (!db->sqlite)
        db_connect(db, DB_WRITE, DB_PATIENCE);
    else
        sqlite3_busy_timeout(db->sqlite, (int)(1000 * fmin(DB_PATIENCE, db->most_patience)));
    read_format(db);
    db_execute(db, "sync_less", NULL);
    if (db_finish(db, false, error) < 0 || migrate(db, true, error) < 0)
        return -1;
    db->unprepared = false;
    if (pending_exist(db->path))
        pending_take_in(db, db->path, 4 * db->most_patience, true);
    return 0;
}

static struct db *open_for_writing(const char *path, double most_patience, struct error *error)
{
    struct db *db = create(path, DB_WRITE);
    db->most_patience = most_patience;
    db->unprepared = true;
    open_file(db, DB_WRITE);
    if ((db->failed ? db_finish(db, false, error) : db_prepare(db, error)) == 0 ||
        (db->held && isfinite(most_patience)))
        return db;
    db_close(db);
    return NULL;
}

/* Runs that must stay pending are shown all the same, from a copy. */
static struct db *open_for_reading(const char *path, struct error *error)
{
    if (pending_exist(path))
        db_close(open_for_writing(path, READERS_PATIENCE, NULL));
    bool pending = pending_exist(path);
    struct db *db = create(path, DB_READ);
    open_file(db, DB_READ);
    int format = read_format(db);
    if (format == 0 && !pending)
        db_fail(db, "it is empty");
    if ((format < FORMAT || pending) && !db->failed)
        switch_to_copy(db);
    db_execute(db, "sync_less", NULL);
    if (db_finish(db, false, error) < 0 || (format < FORMAT && migrate(db, true, error) < 0)) {
        db_close(db);
        return NULL;
    }
    if (pending)
        pending_take_in(db, path, INFINITY, false);
    return db;
}

struct db *db_open(const char *path, enum db_mode mode, struct error *error)
{
    return mode == DB_WRITE ? open_for_writing(path, INFINITY, error)
                            : open_for_reading(path, error);
}

struct db *db_open_at_once(const char *path, struct error *error)
{
    return open_for_writing(path, DB_MOMENT, error);
}

struct db *db_open_image(const char *path)
{
    struct db *db = create(path, DB_READ);
    db->turns.lockless = true;
    if (obstacle(path, DB_READ))
        db_fail(db, "it is no database");
    db_connect(db, DB_READ, 0);
    if (read_format(db) > 0 && !db->failed) {
        switch_to_copy(db);
        if (db_finish(db, false, NULL) == 0 && migrate(db, true, NULL) == 0)
            return db;
    }
    db_close(db);
    return NULL;
}

void db_limit_patience(struct db *db, double seconds)
{
    db->most_patience = seconds;
}

bool db_is_held(const struct db *db)
{
    return db->held;
}

struct db *db_open_temporary(struct error *error)
{
    struct db *db = create("in memory", DB_WRITE);
    if (sqlite3_open(":memory:", &db->sqlite) != SQLITE_OK)
        db_fail(db, NULL);
    if (migrate(db, true, error) == 0)
        return db;
    db_close(db);
    return NULL;
}

/* Makes and removes a file of another name, since a search may be creating this one. */
static void try_folder(struct db *db)
{
    char *name = xprintf("%s-XXXXXX", db->path);
    int file = mkostemp(name, O_CLOEXEC);
    if (file < 0) {
        fail_to_create(db, errno);
    } else {
        unlink(name);
        close(file);
    }
    free(name);
}

int db_check(const char *path, struct error *error)
{
    struct db *db = create(path, DB_WRITE);
    bool exists = access(path, F_OK) == 0;
    if (exists)
        open_file(db, DB_WRITE);
    else
        try_folder(db);
    int result = db_finish(db, false, error);
    if (result == 0 && exists)
        result = migrate(db, false, error);
    db_close(db);
    return result;
}

void db_close(struct db *db)
{
    if (!db)
        return;
    db_disconnect(db);
    turns_close(&db->turns);
    arena_free(&db->arena);
    free(db->path);
    free(db);
}
