/* The program's memory, at the same addresses in the lab, and private to it. Only what steers the
 * loop is fetched, while the program is held. The other pages are filled with a harmless number. */
#pragma once

#include "base/error.h"
#include "base/table.h"

#include <stdbool.h>

enum { PAGE = 4096 };

struct mapping {
    uint64_t start, end;
    char *name; /* empty if it has none */
};

struct span {
    uint64_t start, end;
};

struct replica {
    int pid;
    VEC(struct mapping) mappings; /* the readable ones, ascending */
    VEC(struct span) reserved;
    struct table fetched;
    bool fetching;
};

/* Reads the program's mappings, and forgets all that it had. */
void replica_survey(struct replica *replica);

/* Reserves their addresses, so that an access faults until its part was fetched. */
int replica_reserve(struct replica *replica, struct error *error);

/* Fetches the part around an address, unless it has that. False if it is not the program's. */
bool replica_fetch(struct replica *replica, uint64_t address);

/* Opens all that was not fetched. */
void replica_settle(struct replica *replica);

/* Gives a page that was not fetched its own memory. False if it is not the program's. */
bool replica_touch(const struct replica *replica, uint64_t page);

/* NULL outside the program's. */
const struct mapping *replica_mapping(const struct replica *replica, uint64_t address);
