/* Exports the MPI functions without knowing any MPI. The first call of each binds it to the wrapper
 * for the MPI in use, or else to the function that it hides. */
#include "agents/probe/loader.h"

#include "agents/probe/binary.h"
#include "agents/probe/io.h"
#include "agents/probe/layers.h"
#include "agents/probe/libraries.h"
#include "agents/probe/own_stack.h"
#include "agents/probe/team.h"

#include <dlfcn.h>
#include <limits.h>

/* A struct hook, in a table by function and binding. */
#define SYMBOL(name)                                                                               \
    HOOK_CODE(name, "1f", "2")                                                                     \
    ".pushsection .rodata\n 3: .asciz \"" name "\"\n .popsection\n"                                \
    "1: .quad 2b, 3b, loader_bind, 0, 0, 0\n"

__asm__(".pushsection .data\n .balign 16\n sounder_entries:\n"
#define CALL(Name, name, ...)                                                                      \
    SYMBOL("MPI_" #Name)                                                                           \
    SYMBOL("MPI_" #Name "_c")                                                                      \
    SYMBOL("mpi_" #name "_") SYMBOL("mpi_" #name "_f08_") SYMBOL("mpi_" #name "_f08ts_")
#include "agents/wire/mpi_calls.def"
        ".popsection\n");

_Static_assert(sizeof(struct hook) == 6 * sizeof(uint64_t), "as SYMBOL lays it out");

extern PRIVATE struct hook sounder_entries[];

__attribute__((constructor)) static void find_layers(void)
{
    layers_connect(sounder_entries, (size_t)CALL_COUNT * BINDING_COUNT);
}

struct wrappers *probe_wrappers;
static const void *_Atomic served; /* PMPI_Init of the MPI for which they were loaded */

/* The file with the wrappers for an MPI library, or NULL. Each family's mpi.h names its mark, so a
 * vendor who keeps the ABI keeps that too. Either may also offer the standard's ABI, a third one.
 */
static const char *wrappers_for(const struct link_map *mpi)
{
    static const struct {
        const char *mark, *file;
    } families[] = {{"ompi_mpi_comm_world", "libsounder-openmpi.so"},
                    {"MPIR_Dup_fn", "libsounder-mpich.so"}};
    for (size_t i = 0; i < sizeof families / sizeof *families; i++)
        if (!strstr(mpi->l_name, "libmpi_abi") && library_find(mpi, families[i].mark))
            return families[i].file;
    return NULL;
}

/* The wrappers refer to MPI weakly, and get here what the loader has not found. Making an MPI in a
 * local scope global instead would change what the program's later libraries are bound to. */
static bool connect_wrappers(const struct link_map *wrappers, const struct link_map *mpi)
{
    struct binary binary = binary_of(wrappers);
    const Elf64_Rela *slot = binary.of_data.first;
    for (size_t i = 0; i < binary.of_data.count; i++, slot++) {
        if (!binary_imports(&binary, slot) || binary_read(&binary, slot))
            continue;
        const char *name = binary_name(&binary, slot);
        void *found = strcasestr(name, "mpi") ? library_find(mpi, name) : NULL;
        if (found)
            binary_write(&binary, slot, (uintptr_t)found);
        else if (strstr(name, "PMPI_") == name || strstr(name, "ompi_") == name)
            return false;
    }
    return true;
}

static void load_wrappers(const void *init)
{
    static const struct services services = {.shared = probe_shared,
                                             .text = probe_text,
                                             .find_hidden = library_find_any,
                                             .layer_at = layer_at,
                                             .on_own_stack = own_stack_run,
                                             .trace = probe_trace,
                                             .io_file = io_file,
                                             .io_count = io_count,
                                             .idle_during = team_idle_during};
    char path[PATH_MAX];
    const struct link_map *mpi = library_at(init);
    const char *file = mpi && probe_shared() ? wrappers_for(mpi) : NULL;
    void *library =
        file && probe_path(file, path, sizeof path) ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    struct wrappers *wrappers = library ? dlsym(library, "sounder_wrappers") : NULL;
    dlerror();
    if (!wrappers || !connect_wrappers(library_at(wrappers), mpi))
        return;
    wrappers->probe = &services;
    probe_wrappers = wrappers;
    served = init;
}

/* The wrappers take integers of four bytes. The binding shows its own by what it writes. */
static bool has_short_integers(const struct link_map *library, enum binding binding)
{
    const char *name = binding == BINDING_FORTRAN ? "mpi_get_version_" : "mpi_get_version_f08_";
    void *ask = library_find(library, name);
    int32_t words[3][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
    if (ask || (ask = library_find_any(name)))
        ((void (*)(void *, void *, void *))ask)(words[0], words[1], words[2]);
    return ask && words[0][1] == -1 && words[1][1] == -1 && words[2][1] == -1;
}

static function *wrapper_for(function *hidden, bool ambiguous, size_t call, enum binding binding)
{
    const struct link_map *library = library_at((const void *)hidden);
    const void *init =
        ambiguous ? library_find(library, "PMPI_Init") : library_find_any("PMPI_Init");
    if (init && !served)
        load_wrappers(init);
    if (!probe_wrappers || init != served || !probe_wrappers->wrapper[call][binding])
        return NULL;
    if (binding >= BINDING_FORTRAN) {
        if (!has_short_integers(library, binding))
            return NULL;
        probe_wrappers->meet_fortran();
    }
    return probe_wrappers->wrapper[call][binding];
}

__attribute__((used)) function *loader_bind(struct hook *hook, function *hidden, bool ambiguous)
{
    size_t call = (size_t)(hook - sounder_entries) / BINDING_COUNT;
    enum binding binding = (size_t)(hook - sounder_entries) % BINDING_COUNT;
    if (hook->next == hidden)
        return hook->wrapper ? hook->wrapper : hidden;
    if (hook->wrapper && hook->next)
        return hidden;
    function *wrapper = wrapper_for(hidden, ambiguous, call, binding);
    if (wrapper)
        probe_wrappers->next[call][binding] = hidden;
    else if ((call == CALL_Init || call == CALL_Init_thread || call == CALL_Session_init) &&
             probe_shared() && probe_shared()->phase == PHASE_PLAIN)
        probe_shared()->phase = PHASE_UNKNOWN_MPI;
    if (wrapper || !ambiguous) {
        hook->wrapper = wrapper;
        __atomic_store_n(&hook->next, hidden, __ATOMIC_SEQ_CST);
    }
    return wrapper ? wrapper : hidden;
}

/* The wrappers keep handles of their MPI, so they serve no other. */
void loader_forget_unloaded(void)
{
    if (probe_wrappers && !library_at(served))
        probe_wrappers = NULL;
    if (probe_wrappers)
        probe_wrappers->unloaded();
}
