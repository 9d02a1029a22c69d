/* What DWARF says about an address. Texts are put into the arena that debug_open was given. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

struct source_line {
    const char *path; /* NULL if unknown */
    int line;
};

/* A machine function, or one that is inlined into it. */
struct scope {
    Dwarf_Die die;
    struct source_line at; /* the line within it that holds the address */
};

/* The machine function first, the innermost last. */
struct scopes {
    VEC(struct scope) list;
};

/* Never NULL; without debug information it knows nothing. */
struct debug *debug_open(Elf *elf, struct arena *texts);
void debug_close(struct debug *debug);

/* Empty if no function is described there. The caller frees the list. */
struct scopes debug_scopes(struct debug *debug, uint64_t address);
struct source_line debug_line(struct debug *debug, uint64_t address);
/* Of several lines that start at the address, that gives the last and this the first. */
struct source_line debug_first_line(struct debug *debug, uint64_t address);

/* The following take a function's entry, or that of an instance of it. */

/* Qualified and without parameters; NULL if it has none. */
const char *debug_name(struct debug *debug, Dwarf_Die *function);
/* As the linker knows it. */
const char *debug_symbol(Dwarf_Die *function);
struct source_line debug_declaration(struct debug *debug, Dwarf_Die *function);
bool debug_is_accessor(Dwarf_Die *function);
/* The compiler of its file, and perhaps the options; or NULL. */
const char *debug_producer(Dwarf_Die *function);

/* Whether its author asked for inlining: 1, 0, or -1 if the compiler does not tell. */
int debug_declared_inline(Dwarf_Die *function);

struct call {
    uint64_t address; /* within the instruction: its last byte, unless it is a tail call */
    bool tail;
    bool direct;
    Dwarf_Die callee; /* if direct */
};

struct calls {
    VEC(struct call) list;
};

/* The calls that the compiler has described in the machine function at an address. The list lasts
 * until debug_close. */
struct calls debug_calls(struct debug *debug, uint64_t address);
