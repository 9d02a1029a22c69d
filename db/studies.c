#include "db/studies.h"

#include "db/statement.h"

#include <endian.h>
#include <string.h>

enum { OUTCOMES = 4, CODE_SHIFT = 52 };
static const uint64_t BELOW_CODE = (UINT64_C(1) << CODE_SHIFT) - 1;

void db_pattern_put(struct bytes *pattern, struct db_touch touch)
{
    uint64_t word = htole64((uint64_t)touch.code << CODE_SHIFT |
                            ((touch.address * OUTCOMES + touch.outcome) & BELOW_CODE));
    bytes_put(pattern, &word, sizeof word);
}

size_t db_pattern_length(const struct bytes *pattern)
{
    return pattern->size / sizeof(uint64_t);
}

struct db_touch db_pattern_at(const struct bytes *pattern, size_t index)
{
    uint64_t word;
    memcpy(&word, pattern->data + index * sizeof word, sizeof word);
    word = le64toh(word);
    return (struct db_touch){(word & BELOW_CODE) / OUTCOMES, (unsigned)(word % OUTCOMES),
                             (unsigned)(word >> CODE_SHIFT)};
}

void db_put_study(struct db *db, const struct db_study *study)
{
    struct db_value run = INTEGER(db->run), id = INTEGER(study->experiment);
    db_execute(db, "put_study",
               VALUES(run, id, INTEGER(study->step), TEXT(study->name), REAL(study->seconds),
                      REAL(study->iteration_seconds), REAL(study->noise), REAL(study->burst),
                      TEXT(study->caches), BLOB(&study->pattern)));
    VEC_EACH (each, study->variants)
        db_execute(db, "put_study_variant",
                   VALUES(run, id, TEXT(each->name), REAL(each->ratio), TEXT(each->failure),
                          REAL(each->events[0]), REAL(each->events[1]), REAL(each->events[2])));
    VEC_EACH (each, study->accesses)
        db_execute(db, "put_study_access",
                   VALUES(run, id, INTEGER(each->line), TEXT(each->variable), INTEGER(each->level),
                          REAL(each->outcomes[0]), REAL(each->outcomes[1]), REAL(each->outcomes[2]),
                          REAL(each->outcomes[3]), REAL(each->stride), REAL(each->reuse)));
    VEC_EACH (each, study->code)
        db_execute(db, "put_study_code",
                   VALUES(run, id, INTEGER(each->offset), INTEGER(each->inner),
                          TEXT(each->function), INTEGER(each->line), TEXT(each->source),
                          TEXT(each->instruction), REAL(each->share), TEXT(each->note),
                          TEXT(each->path), TEXT(each->variable)));
}

static void read_parts(struct db *db, int64_t run, struct db_study *study, struct arena *arena)
{
    DB_EACH(row, db, "study_variants", INTEGER(run), INTEGER(study->experiment))
    {
        VEC_PUSH(study->variants,
                 (struct db_variant){db_text(row, 2, arena),
                                     db_text(row, 4, arena),
                                     db_real(row, 3),
                                     {db_real(row, 5), db_real(row, 6), db_real(row, 7)}});
    }
    DB_EACH(row, db, "study_accesses", INTEGER(run), INTEGER(study->experiment))
    {
        VEC_PUSH(study->accesses, (struct db_access){sqlite3_column_int(row, 2),
                                                     sqlite3_column_int(row, 4),
                                                     db_text(row, 3, arena),
                                                     {db_real(row, 5), db_real(row, 6),
                                                      db_real(row, 7), db_real(row, 8)},
                                                     db_real(row, 9),
                                                     db_real(row, 10)});
    }
    DB_EACH(row, db, "study_code", INTEGER(run), INTEGER(study->experiment))
    {
        VEC_PUSH(study->code,
                 (struct db_code){(uint64_t)sqlite3_column_int64(row, 2),
                                  sqlite3_column_int(row, 3), sqlite3_column_int(row, 5),
                                  db_text(row, 4, arena), db_text(row, 6, arena),
                                  db_text(row, 7, arena), db_text(row, 9, arena), db_real(row, 8),
                                  db_text(row, 10, arena), db_text(row, 11, arena)});
    }
}

int db_read_studies(struct db *db, int64_t run, db_study_list *studies, struct arena *arena,
                    struct error *error)
{
    db_start(db, DB_READ, DB_PATIENCE);
    DB_EACH(row, db, "studies", INTEGER(run))
    {
        struct db_study study = {sqlite3_column_int(row, 1),
                                 sqlite3_column_int(row, 2),
                                 db_text(row, 3, arena),
                                 db_text(row, 8, arena),
                                 db_real(row, 4),
                                 db_real(row, 5),
                                 db_real(row, 6),
                                 .burst = db_real(row, 7)};
        const void *pattern = sqlite3_column_blob(row, 9);
        if (pattern)
            bytes_put(&study.pattern, pattern, (size_t)sqlite3_column_bytes(row, 9));
        VEC_PUSH(*studies, study);
    }
    VEC_EACH (study, *studies)
        read_parts(db, run, study, arena);
    return db_finish(db, false, error);
}

void db_studies_free(db_study_list *studies)
{
    VEC_EACH (study, *studies) {
        bytes_free(&study->pattern);
        VEC_FREE(study->variants);
        VEC_FREE(study->accesses);
        VEC_FREE(study->code);
    }
    VEC_FREE(*studies);
}
