/* The studies of loops; db/migrations/006-loops.sql describes the fields. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"
#include "base/vec.h"
#include "db/db.h"

struct db_variant {
    const char *name, *failure;
    double ratio, events[3];
};

struct db_access {
    int line, level;
    const char *variable;
    double outcomes[4], stride, reuse;
};

struct db_code {
    uint64_t offset;
    bool inner;
    int line;
    const char *function, *source, *instruction, *note;
    double share;
    const char *path, *variable;
};

/* An access of a study's pattern. */
struct db_touch {
    uint64_t address;
    unsigned outcome; /* a hit, or a cold, capacity or conflict miss */
    unsigned code;    /* 1 plus the position of its instruction; 0 if it is not known */
};

void db_pattern_put(struct bytes *pattern, struct db_touch touch);
size_t db_pattern_length(const struct bytes *pattern);
struct db_touch db_pattern_at(const struct bytes *pattern, size_t index);

struct db_study {
    int experiment, step;
    const char *name, *caches;
    double seconds, iteration_seconds, noise, burst;
    struct bytes pattern;
    VEC(struct db_variant) variants;
    VEC(struct db_access) accesses;
    VEC(struct db_code) code;
};

typedef VEC(struct db_study) db_study_list;

/* Within a transaction of db/write.h. */
void db_put_study(struct db *db, const struct db_study *study);

/* The one with the most time comes first. The texts are the arena's. */
int db_read_studies(struct db *db, int64_t run, db_study_list *studies, struct arena *arena,
                    struct error *error);
void db_studies_free(db_study_list *studies);
