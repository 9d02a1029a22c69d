/* Names and lines for addresses in binaries. Files are opened on first use, and results cached. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A binary as the agents describe it. Addresses in it are the ELF file's own virtual addresses. */
struct binary {
    const char *path;
    const char *build_id; /* hexadecimal, or NULL; a file with another id yields no names */
};

/* The texts live as long as the symbols do. */
struct source_frame {
    const char *function; /* demangled, without parameters; NULL if it has no name */
    const char *path;     /* of the source file; NULL without debug information */
    int line;
    uint64_t start; /* of the machine function that holds the address, else the address itself */
    bool accessor;  /* the function takes nothing and returns a value, as a stopwatch does */
    bool system; /* a linker's stub, or from a system header but not inlined: only the stack knows
                    its caller */
};

struct symbols *symbols_create(void);
void symbols_destroy(struct symbols *symbols);

/* Gives the functions at an address, innermost first: at least one. A function that the compiler
 * chose to inline has a frame of its own, so that names do not depend on optimisation. One that is
 * declared inline, or comes from a system header, counts as the line that calls it. */
size_t symbols_frames(struct symbols *symbols, struct binary binary, uint64_t address,
                      const struct source_frame **frames);

/* Gives the line that called `callee`, an MPI function's name in C, from the address of the call's
 * last byte. It follows tail calls, and keeps functions that the user declared inline. */
struct source_frame symbols_call_site(struct symbols *symbols, struct binary binary,
                                      uint64_t address, const char *callee);

/* What the code of a machine function is like. All is 0 if it cannot be read. */
struct code_shape {
    uint64_t size, instructions;
    bool loops, unoptimised;
};

struct code_shape symbols_shape(struct symbols *symbols, struct binary binary, uint64_t start);
