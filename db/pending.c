#include "db/pending.h"

#include "base/clock.h"
#include "base/hash.h"
#include "db/sharing.h"
#include "db/statement.h"
#include "db/transfer.h"
#include "db/write.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file is written whole under another name, and so needs no lock. The last state of a run has a
 * name of its own, lest it be removed by one who has just taken in the state before. */
#define RUNNING ".running"
#define ENDED ".ended"

enum { ATTEMPTS = 3 }; /* since whoever empties the folder removes it */

static char *folder_of(const char *path)
{
    char *real = realpath(path, NULL), *folder = xprintf("%s-pending", real ? real : path);
    free(real);
    return folder;
}

/* In a folder such as /tmp, anybody may have put it there. */
static bool is_trusted(const char *file, const char *path)
{
    struct stat own, database;
    return lstat(file, &own) == 0 && !S_ISLNK(own.st_mode) && stat(path, &database) == 0 &&
           (own.st_uid == database.st_uid || own.st_uid == geteuid() ||
            database.st_mode & S_IWOTH ||
            (database.st_mode & S_IWGRP && own.st_gid == database.st_gid));
}

struct db *db_open_substitute(struct db *db, struct db_run *run, struct error *error)
{
    struct db *substitute = db_open_temporary(error);
    if (!substitute)
        return NULL;
    db_start(db, DB_READ, DB_PATIENCE);
    for (sqlite3_stmt *row = db_query(db, "last_ids", NULL); db_next(db, row);)
        db_execute(substitute, "set_last_id",
                   VALUES(TEXT((const char *)sqlite3_column_text(row, 0)),
                          INTEGER(sqlite3_column_int64(row, 1))));
    DB_EACH(row, db, "finding_ids", INTEGER(run->id))
    {
        db_execute(substitute, "reserve_finding",
                   VALUES(INTEGER(run->id), INTEGER(sqlite3_column_int64(row, 0)),
                          INTEGER(sqlite3_column_int64(row, 1))));
    }
    db_finish(db, false, NULL);
    if (run->id || db_add_run(substitute, run, error) == 0)
        return substitute;
    db_close(substitute);
    return NULL;
}

/* Returns 0 or an errno. */
static int write_whole(const char *name, const char *path, const void *data, size_t size)
{
    char *draft = xprintf("%s-XXXXXX", name);
    int file = mkostemp(draft, O_CLOEXEC);
    FILE *out = file < 0 ? NULL : fdopen(file, "w");
    int reason = out ? 0 : errno;
    if (out) {
        sharing_copy(file, path);
        reason = fwrite(data, 1, size, out) == size ? 0 : errno;
        if (fclose(out) != 0 || (!reason && rename(draft, name) < 0))
            reason = errno;
        if (reason)
            unlink(draft);
    }
    free(draft);
    return reason;
}

static int save(struct db *from, const char *folder, const char *name, const char *path)
{
    sqlite3_int64 size = 0;
    unsigned char *image = sqlite3_serialize(from->sqlite, "main", &size, 0);
    int reason = image ? ENOENT : ENOMEM;
    for (int i = 0; i < ATTEMPTS && reason == ENOENT; i++) {
        sharing_make_folder(folder, path);
        reason = access(folder, F_OK) < 0    ? errno
                 : !is_trusted(folder, path) ? EACCES
                                             : write_whole(name, path, image, (size_t)size);
    }
    sqlite3_free(image);
    return reason;
}

int64_t db_hand_over(struct db *db, struct db *from, struct error *error)
{
    struct arena arena = {0};
    struct error why = {"there is no run to store"};
    char *folder = folder_of(db->path);
    const char *stem = NULL;
    bool ended = false;
    for (sqlite3_stmt *row = db_query(from, "only_run", NULL); db_next(from, row);) {
        stem = arena_printf(&arena, "%s/%017.6f-%" PRIx64, folder, db_real(row, 3),
                            hash_text((uint64_t)sqlite3_column_int64(row, 2),
                                      (const char *)sqlite3_column_text(row, 1)));
        ended = sqlite3_column_int(row, 4);
    }
    int64_t run = stem && db_prepare(db, &why) == 0 ? transfer_run(db, from, &why) : -1;
    if (run <= 0) {
        bool saved =
            stem && save(from, folder, arena_printf(&arena, "%s%s", stem, ended ? ENDED : RUNNING),
                         db->path) == 0;
        run = saved ? 0 : -1;
        error_set(error, "%s", why.text);
    }
    if (run > 0 || (run == 0 && ended))
        unlink(arena_printf(&arena, "%s" RUNNING, stem));
    rmdir(folder);
    free(folder);
    arena_free(&arena);
    return run;
}

static int is_whole(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return suffix && (strcmp(suffix, RUNNING) == 0 || strcmp(suffix, ENDED) == 0);
}

bool pending_exist(const char *path)
{
    char *name = folder_of(path);
    DIR *folder = is_trusted(name, path) ? opendir(name) : NULL;
    const struct dirent *entry = NULL;
    while (folder && (entry = readdir(folder)) && !is_whole(entry))
        continue;
    bool found = entry;
    if (folder)
        closedir(folder);
    free(name);
    return found;
}

/* A file that cannot be read stays, and holds up no other. */
bool pending_take_in(struct db *db, const char *path, double seconds, bool remove)
{
    char *folder = folder_of(path);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_whole, alphasort);
    double deadline = clock_now() + seconds;
    int64_t run = 0;
    for (int i = 0; i < count; i++) {
        char *name = xprintf("%s/%s", folder, entries[i]->d_name);
        struct db *from = run >= 0 && clock_now() < deadline && is_trusted(name, path)
                              ? db_open_image(name)
                              : NULL;
        if (from && (run = transfer_run(db, from, NULL)) > 0 && remove)
            unlink(name);
        db_close(from);
        free(name);
        free(entries[i]);
    }
    if (remove)
        rmdir(folder);
    free(entries);
    free(folder);
    return run >= 0;
}
