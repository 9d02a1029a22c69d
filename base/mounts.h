/* The file systems that this process sees. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#include <stdbool.h>

struct mount {
    const char *path;
    unsigned long flags; /* MS_RDONLY, MS_NOSUID, MS_NODEV and MS_NOEXEC */
    bool holds_files;    /* unlike /proc, /sys, /dev and their like */
};

typedef VEC(struct mount) mount_list;

/* Sorted by path, without those that another hides or that we cannot reach. Empty without /proc. */
mount_list mounts_read(struct arena *arena);
