/* Exports the MPI functions without knowing any MPI. The first call of each binds it to the wrapper
 * for the MPI in use, or else to the function that it hides. */
#include "agents/probe/hooks.h"
#include "agents/probe/io.h"
#include "agents/probe/team.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>

/* A struct hook, in a table by function and binding. */
#define SYMBOL(name)                                                                               \
    HOOK_CODE(name, "1f", "2")                                                                     \
    ".pushsection .rodata\n 3: .asciz \"" name "\"\n .popsection\n"                                \
    "1: .quad 2b, 3b, loader_bind, 0, 0\n"

__asm__(".pushsection .data\n .balign 16\n sounder_entries:\n"
#define CALL(Name, name, ...)                                                                      \
    SYMBOL("MPI_" #Name)                                                                           \
    SYMBOL("MPI_" #Name "_c")                                                                      \
    SYMBOL("mpi_" #name "_") SYMBOL("mpi_" #name "_f08_") SYMBOL("mpi_" #name "_f08ts_")
#include "agents/wire/mpi_calls.def"
        ".popsection\n");

_Static_assert(sizeof(struct hook) == 5 * sizeof(uint64_t), "as SYMBOL lays it out");

extern PRIVATE struct hook sounder_entries[];

struct wrappers *probe_wrappers;

/* The file with the wrappers for an MPI library, or NULL. Each family's mpi.h names its mark, so a
 * vendor who keeps the ABI keeps that too. Either may also offer the standard's ABI, a third one.
 */
static const char *wrappers_for(const char *path)
{
    static const struct {
        const char *mark, *file;
    } families[] = {{"ompi_mpi_comm_world", "libsounder-openmpi.so"},
                    {"MPIR_Dup_fn", "libsounder-mpich.so"}};
    void *mpi = strstr(path, "libmpi_abi") ? NULL : dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    for (size_t i = 0; mpi && i < sizeof families / sizeof *families; i++)
        if (dlsym(mpi, families[i].mark))
            return families[i].file;
    return NULL;
}

static void load_wrappers(void)
{
    Dl_info mpi;
    char path[PATH_MAX];
    void *init = probe_shared() ? probe_find_hidden("PMPI_Init") : NULL;
    const char *file = init && dladdr(init, &mpi) ? wrappers_for(mpi.dli_fname) : NULL;
    if (!file || !probe_path(file, path, sizeof path))
        return;
    dlopen(mpi.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    static const struct services services = {.shared = probe_shared,
                                             .text = probe_text,
                                             .find_hidden = probe_find_hidden,
                                             .trace = probe_trace,
                                             .io_file = io_file,
                                             .io_count = io_count,
                                             .idle_during = team_idle_during};
    struct wrappers *wrappers = library ? dlsym(library, "sounder_wrappers") : NULL;
    if (wrappers)
        wrappers->probe = &services;
    probe_wrappers = wrappers;
}

function *loader_bind(struct hook *hook);

__attribute__((used)) function *loader_bind(struct hook *hook)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    function *target = hook_hidden(hook);
    pthread_once(&once, load_wrappers);
    size_t call = (size_t)(hook - sounder_entries) / BINDING_COUNT;
    size_t binding = (size_t)(hook - sounder_entries) % BINDING_COUNT;
    if (probe_wrappers && probe_wrappers->wrapper[call][binding]) {
        if (binding >= BINDING_FORTRAN)
            probe_wrappers->meet_fortran();
        probe_wrappers->next[call][binding] = target;
        target = probe_wrappers->wrapper[call][binding];
    } else if ((call == CALL_Init || call == CALL_Init_thread) && probe_shared()) {
        probe_shared()->phase = PHASE_UNKNOWN_MPI;
    }
    dlerror();
    return target;
}

/* After this, an address may belong to another library than before. */
EXPORT int dlclose(void *handle)
{
    int result = probe_close_library(handle);
    probe_unloaded();
    if (probe_wrappers)
        probe_wrappers->unloaded();
    return result;
}
