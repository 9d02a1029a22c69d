/* The part of the probe that knows no MPI, and what it shares with the wrappers for one. */
#pragma once

#include "agents/wire/shared.h"

#include <stdbool.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

/* Each MPI function has a symbol for C, one for mpif.h and `use mpi`, and one for `use mpi_f08`. */
enum binding { BINDING_C, BINDING_FORTRAN, BINDING_F08, BINDING_COUNT };

typedef void function(void);

/* The wrappers' library exports one of these as `sounder_wrappers`. */
struct wrappers {
    function *wrapper[CALL_COUNT][BINDING_COUNT];
    function *(*next)[BINDING_COUNT]; /* what each wrapper calls; the loader fills it */
    struct shared *(*shared)(void);   /* the loader sets it to probe_shared */
    void (*unloaded)(void);           /* the program has unloaded a library */
};

/* This process's shared memory, attaching it to the node's agent if need be; NULL if that fails. */
struct shared *probe_shared(void);

/* The path of a file beside the probe's own. */
bool probe_path(const char *name, char *path, size_t size);

/* Hands `memory` to the node's agent, starting it if there is none, and waits a little for its
 * answer. */
bool probe_greet(const char *contact, int memory);

/* Samples the calling thread, which is the main one, by its own CPU timer. */
void probe_start_timer(struct shared *memory);

/* Tells the agent that the process's mappings have changed. */
void probe_unloaded(void);
