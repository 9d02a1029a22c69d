/* Reads what the statistics of a run show. */
#include "db/read.h"
#include "db/statement.h"

int db_read_statistics(struct db *db, struct db_snapshot *snapshot, struct error *error)
{
    db_start(db, DB_READ, DB_PATIENCE);
    DB_EACH(row, db, "usages", INTEGER(snapshot->run.id))
    {
        VEC_PUSH(snapshot->usages,
                 (struct db_usage){db_text(row, 0, &snapshot->arena), sqlite3_column_int(row, 1),
                                   sqlite3_column_int(row, 2), db_real(row, 3), db_real(row, 4)});
    }
    DB_EACH(row, db, "sizes", INTEGER(snapshot->run.id))
    {
        VEC_PUSH(snapshot->sizes, (struct db_sizes){.least = sqlite3_column_int64(row, 0),
                                                    .count = sqlite3_column_int64(row, 1),
                                                    .bytes = sqlite3_column_int64(row, 2)});
    }
    return db_finish(db, false, error);
}
