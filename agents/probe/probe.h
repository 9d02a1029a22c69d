/* The part of the probe that knows no MPI, and what it shares with the wrappers for one. */
#pragma once

#include "agents/wire/io.h"
#include "agents/wire/shared.h"

#include <stdbool.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))
#define PRIVATE __attribute__((visibility("hidden")))
#define HOT static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* Each MPI function has a symbol for C, one for C with large counts, one for mpif.h and `use mpi`,
 * and two for `use mpi_f08`: the second takes its buffers as array descriptors. */
enum binding {
    BINDING_C,
    BINDING_LARGE,
    BINDING_FORTRAN,
    BINDING_F08,
    BINDING_F08TS,
    BINDING_COUNT
};

/* Hydra gives its ranks no name for their job, so the probe in a launcher leaves them one. */
#define LAUNCH_VARIABLE "SOUNDER_LAUNCHED"

typedef void function(void);

/* Whether code is between the user's and the wrappers, as another PMPI tool's is. In a program that
 * has such a tool linked in, only the tool's MPI functions can be told from the user's code. */
enum layering { LAYER_NONE, LAYER_PERHAPS, LAYER_INSIDE };

/* What the wrappers' library may call in the probe. */
struct services {
    struct shared *(*shared)(void);
    uint32_t (*text)(const char *text);
    void *(*find_hidden)(const char *name);
    enum layering (*layer_at)(const void *address);
    void (*on_own_stack)(void (*work)(void *context), void *context);
    void (*trace)(struct tracing *tracing, uint32_t site);
    /* The label of the file at that path. */
    uint32_t (*io_file)(const char *path);
    /* Counts one call of the library's own on a file. `call` is a literal, `address` the return
     * address. */
    void (*io_count)(enum io_kind kind, const char *call, const void *address, uint32_t file,
                     uint64_t bytes, uint64_t ticks);
    /* The ticks for which the other threads of the team have waited during an MPI call. */
    uint64_t (*idle_during)(uint64_t enter, uint64_t leave);
};

/* The wrappers' library exports one of these as `sounder_wrappers`. */
struct wrappers {
    function *wrapper[CALL_COUNT][BINDING_COUNT];
    function *(*next)[BINDING_COUNT]; /* what each wrapper calls; the loader fills it */
    const struct services *probe;     /* the loader sets it */
    void (*meet_fortran)(void);       /* a Fortran function is about to get its first call */
    void (*unloaded)(void);           /* the program has unloaded a library */
    bool (*in_call)(void);            /* whether this thread is inside MPI */
};

/* NULL unless the program has called an MPI that has wrappers. */
extern PRIVATE struct wrappers *probe_wrappers;

/* NULL until the process is attached, and in a forked child. */
extern PRIVATE struct shared *probe_memory;

HOT bool probe_in_mpi(void)
{
    return probe_wrappers && probe_wrappers->in_call();
}

/* This process's shared memory, attaching it to the node's agent if need be; NULL if that fails. */
struct shared *probe_shared(void);

/* The path of a file beside the probe's own. */
bool probe_path(const char *name, char *path, size_t size);

enum greeting { GREETING_FAILED, GREETING_UNANSWERED, GREETING_ANSWERED };

/* Hands `memory`, which is mapped at `shared`, to the node's agent, starting it if there is none,
 * and waits a little for its answer. */
enum greeting probe_greet(const char *contact, int memory, const struct shared *shared);

/* Only while no other thread runs the program's code. */
void probe_apply_patches(struct shared_entries *entries);

/* In a forked child, whose code still counts. */
void probe_disown_counts(struct shared_entries *entries);

/* Samples the calling thread, which is the main one, by its own CPU timer. */
void probe_start_timer(struct shared *memory);
void probe_take_sample(const siginfo_t *info, const mcontext_t *machine);
/* Stops the timer or lets it run again, if it is the calling thread's. */
void probe_allow_timer(bool allowed);

/* Installs the handler of QUIET_SIGNAL, which lets the timer run; false if the program has its own.
 */
bool probe_take_signal(void);

/* For any library of the start, before the constructors. */
struct binary;
void probe_admit_sanitizer(const struct binary *binary);

/* From now on, records where the user's binaries allocate large blocks. */
void probe_record_blocks(void);

/* The next two take no lock, allocate nothing and keep errno, so a signal handler may get there. */

/* Where the text starts in the shared memory's `texts`, copying it there if need be; 0 if there is
 * no room. */
uint32_t probe_text(const char *text);

/* Hands the stack to the agent, for its part of the site's time. */
void probe_trace(struct tracing *tracing, uint32_t site);

/* Adds a call to its site's time, and returns whether it is to be traced. */
HOT bool tracing_add(struct tracing *tracing, uint64_t ticks)
{
    tracing->ticks += ticks;
    return RARELY(tracing->ticks >= tracing->next);
}

enum { FIRST_TRACE_TICKS = 1 << 20 };
