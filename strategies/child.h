/* A search that has run as a process of its own. */
#pragma once

#include <stdint.h>

struct child_search {
    int64_t run; /* 0 if it has stored none */
    double wall_seconds;
};

/* Reads what its --json has written. */
struct child_search child_read(const char *path);
