#include "db/archive.h"

#include "db/statement.h"

#include <inttypes.h>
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

int64_t db_earlier_run(struct db *db, int64_t run)
{
    int64_t earlier = 0;
    db_start(db, DB_READ, DB_PATIENCE);
    DB_EACH(row, db, "earlier_run", INTEGER(run))
    {
        earlier = sqlite3_column_int64(row, 0);
    }
    return db_finish(db, false, NULL) < 0 ? 0 : earlier;
}
