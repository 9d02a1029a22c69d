/* How to get from a frame to its caller's: a binary's unwind tables, boiled down for one
 * address. */
#pragma once

#include "agents/node/unwind_objects.h"

/* The CFA, or canonical frame address, is the stack pointer before the call. */
enum base { BASE_UNKNOWN, BASE_ZERO, BASE_SP, BASE_FP, BASE_LINK, BASE_CFA };

/* base + offset; or, if `load`, the word that is stored there. */
struct formula {
    enum base base;
    bool load;
    int64_t offset;
};

struct rule {
    bool found;       /* the tables cover the address */
    bool interrupted; /* the caller made no call: a signal came */
    struct formula cfa, return_address, fp;
};

/* Never NULL; it lives as long as the image. */
const struct rule *rule_at(struct image *image, uint64_t address);

/* What the start of an x86-64 function with a frame pointer tells about its frame. */
struct prologue {
    uint64_t entry; /* 0 if there is no such start */
    uint64_t saved; /* bytes of return address and saved registers */
    uint64_t locals;
};

/* For an address whose rule needs the frame pointer. Never NULL; it lives as long as the image. */
const struct prologue *prologue_before(struct image *image, uint64_t address);
