/* The spool files of a centre, which any of its users may have written. */
#pragma once

#include "agents/wire/spool.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/table.h"

#define SET_ASIDE_FOLDER "damaged"

/* The files of one job. */
struct spool_job {
    uint32_t user;
    uint64_t key;
    VEC(uint64_t) agents;
};

struct spool_folder {
    int descriptor;
    struct table jobs;          /* by db_spooled_key */
    VEC(const char *) misnamed; /* files that have the suffix, but no such name */
    struct arena arena;
};

/* Lists it without looking at any file. It must be closed either way. */
int spool_folder_open(struct spool_folder *folder, const char *path, struct error *error);
void spool_folder_close(struct spool_folder *folder);

struct spool_reading {
    const char *fault;    /* why it must be set aside, or NULL; the records before that are good */
    const char *obstacle; /* why it must be left for later, or NULL */
    double written;       /* since the epoch */
};

/* Appends the file's records. Only a plain file of the user whom its name gives has any. */
struct spool_reading spool_folder_read(const struct spool_folder *folder, struct spool_name name,
                                       struct bytes *records);

/* Each returns 0 or an errno. */
int spool_folder_set_aside(const struct spool_folder *folder, const char *file);
int spool_folder_remove(const struct spool_folder *folder, const struct spool_job *job);
