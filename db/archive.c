#include "db/archive.h"

#include "base/secrets.h"
#include "db/statement.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

enum { MOST_PACKING = 1100 }; /* zlib makes nothing smaller than this part of it */

static void unpack(struct db *db, sqlite3_stmt *row, struct db_archive *archive)
{
    uLongf size = (uLongf)sqlite3_column_int64(row, 0);
    const void *packed = sqlite3_column_blob(row, 1);
    uLong length = (uLong)sqlite3_column_bytes(row, 1);
    uint8_t *data = size / MOST_PACKING <= length ? arena_alloc(&archive->arena, size + 1) : NULL;
    if (!data || uncompress(data, &size, packed, length) != Z_OK)
        db_fail(db, "the run's evidence is damaged");
    archive->stream = (struct reader){.data = data, .size = size};
    archive->wall_seconds = db_real(row, 2);
}

int db_read_archive(struct db *db, int64_t run, struct db_archive *archive, struct error *error)
{
    *archive = (struct db_archive){.run = run};
    struct arena *arena = &archive->arena;
    db_start(db, DB_READ, DB_PATIENCE);
    DB_EACH(row, db, "archive", INTEGER(run))
    {
        unpack(db, row, archive);
    }
    DB_EACH(row, db, "files", INTEGER(run))
    {
        VEC_PUSH(archive->files, (struct db_file){db_text(row, 0, arena), db_text(row, 1, arena),
                                                  db_text(row, 2, arena)});
    }
    if (db_finish(db, false, error) < 0)
        return -1;
    return archive->stream.data
               ? 0
               : error_set(
                     error,
                     "run %" PRId64
                     " has no evidence that can be evaluated again: it has only just begun, was "
                     "killed early, was pruned, or is from an older Sounder. Search the program "
                     "again",
                     run);
}

void db_archive_free(struct db_archive *archive)
{
    VEC_FREE(archive->files);
    arena_free(&archive->arena);
}

/* An older Sounder has stored it unmasked. */
static const char *const *command_of(struct db *db, int64_t run, struct arena *arena)
{
    VEC(const char *) words = {0};
    DB_EACH(row, db, "arguments", INTEGER(run))
    {
        VEC_PUSH(words, db_text(row, 0, arena));
    }
    VEC_PUSH(words, NULL);
    const char *const *command = secrets_mask_command(arena, words.items);
    VEC_FREE(words);
    return command;
}

static bool are_equal(const char *const *a, const char *const *b)
{
    for (; *a && *b && strcmp(*a, *b) == 0; a++)
        b++;
    return !*a && !*b;
}

int64_t db_earlier_run(struct db *db, int64_t run)
{
    struct arena arena = {0};
    int64_t earlier = 0;
    db_start(db, DB_READ, DB_PATIENCE);
    const char *const *command = run || !db->command ? command_of(db, run, &arena) : db->command;
    size_t count = 0;
    while (command[count])
        count++;
    DB_EACH(row, db, "earlier_runs", INTEGER(run ? run : INT64_MAX), INTEGER(count))
    {
        int64_t other = sqlite3_column_int64(row, 0);
        if (are_equal(command, command_of(db, other, &arena))) {
            earlier = other;
            sqlite3_reset(row);
            break;
        }
    }
    arena_free(&arena);
    return db_finish(db, false, NULL) < 0 ? 0 : earlier;
}

void db_expect_run(struct db *db, const char *const *command)
{
    db->command = secrets_mask_command(&db->arena, command);
}
