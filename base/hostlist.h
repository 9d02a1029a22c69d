/* Lists of nodes as Slurm writes them, with a count after each if wanted: a:4,n[01-03,07]:64. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

enum { MOST_HOSTS = 100000 };

struct host {
    const char *name;
    int count; /* 0 if none was given */
};

typedef VEC(struct host) host_list;

int hostlist_read(const char *text, host_list *hosts, struct arena *arena, struct error *error);
