/* Writes the x86-64 code that counts the entries of a function or a loop. Instructions that make
 * way for a jump run from a copy. A call among them pushes its original return address, so that
 * exceptions and stack walks find what they expect. */
#pragma once

#include "agents/wire/instructions.h"
#include "base/bytes.h"

enum { JUMP_SIZE = 5 };

/* From here on, the copy at `copy` stands for the instruction at `origin`; for none if that is 0.
 */
struct origin {
    uint64_t copy, origin;
};

/* A jump to be written over the program's code. */
struct diversion {
    uint64_t from, to;
};

/* The code for one shadow. All addresses are the process's. */
struct detours {
    uint64_t start;   /* of `code` */
    uint64_t pointer; /* where the address of the counters is stored */
    struct bytes code;
    VEC(struct origin) origins;
    VEC(struct diversion) diversions;
};

/* Both return NULL, or why it cannot be done; then nothing is added. `padding` is how many bytes
 * after the function are never run. */
const char *detour_function(struct detours *detours, const instruction_list *function,
                            size_t padding, uint32_t counter);
/* The loop is the instructions from `first` to `last`. */
const char *detour_loop(struct detours *detours, const instruction_list *function, size_t first,
                        size_t last, uint32_t counter);

/* Adds code that can be called in place of `target`, and returns its address. Without `shared`,
 * threads may lose counts. */
uint64_t detour_call(struct detours *detours, uint64_t target, uint32_t counter, bool shared);

void detour_jump_bytes(struct diversion jump, uint8_t bytes[JUMP_SIZE]);

/* The program's instruction that an address in the code stands for, or 0. */
uint64_t detour_origin(const struct detours *detours, uint64_t address);

void detours_free(struct detours *detours);
