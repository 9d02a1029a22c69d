/* Adapters: files that say how to run another tool, and which attributes its output yields. */
#pragma once

#include "agents/import/import.h"
#include "base/arena.h"
#include "base/vec.h"

struct adapter_attribute {
    const char *title;        /* "Class.name" */
    const char *class, *name; /* its halves */
    const char *type, *about;
    const char *from; /* "Class.name" in what adapter_harvest gives */
    void *pattern;    /* compiled; NULL for a trace */
    double scale;     /* from the tool's unit to seconds or bytes */
    int line;
};

struct adapter {
    const char *path, *name;
    VEC(const char *) command; /* words with placeholders */
    const char *read;          /* "stdout", "stderr", or files in {folder} */
    bool trace;                /* they are for import_file, and no text */
    VEC(struct adapter_attribute) attributes;
    const char
        *declarations; /* of the attributes, in ASL; each is on the line that it has in the file */
};

/* A zeroed one is empty. */
struct adapters {
    VEC(struct adapter) list;
    struct arena arena;
};

/* Loads the shipped adapters and those of the files, which replace earlier ones of their names. */
int adapters_load(struct adapters *adapters, const char *const *paths, size_t count,
                  struct error *error);
void adapters_free(struct adapters *adapters);

/* Reads what the tool has left in the folder, which has its standard output and error as "stdout"
 * and "stderr". What a text says of no rank is rank 0's. */
int adapter_harvest(const struct adapter *adapter, const char *folder, struct import *import,
                    struct error *error);
