#include "agents/probe/layers.h"

#include "agents/probe/binary.h"
#include "agents/probe/exports.h"
#include "agents/probe/libraries.h"

#include <dlfcn.h>
#include <errno.h>

enum { MOST_LAYERS = 8 };

static const struct link_map *layers[MOST_LAYERS];
static size_t layer_count;
static struct hook *mpi_hooks, *mpi_hooks_end;

static bool is_twin(const char *name)
{
    return *name == 'P' || *name == 'p';
}

static size_t definition(const struct binary *binary, const char *name)
{
    return binary_find(binary, name, binary_hash(name));
}

/* A hook that stands for a twin has its name, with a P before it. */
static struct hook *hook_named(const char *name)
{
    for (struct hook *hook = mpi_hooks; hook < mpi_hooks_end; hook++)
        if (binary_names_match(hook->name + is_twin(hook->name), name))
            return hook;
    return NULL;
}

static bool defines_mpi(const struct binary *binary)
{
    for (const struct hook *hook = mpi_hooks; hook < mpi_hooks_end; hook++)
        if (definition(binary, hook->name))
            return true;
    return false;
}

/* The call must still reach the function that it would have reached. Where the layer hides the
 * hook, nobody else uses that, so it can stand for the twin. Elsewhere the two must be one
 * function. */
static void connect_slot(const struct binary *layer, const Elf64_Rela *slot,
                         const struct binary *probe)
{
    const char *twin = binary_name(layer, slot), *name = twin + 1;
    struct hook *hook = is_twin(twin) && binary_imports(layer, slot) &&
                                !exports_was_missing(name) && definition(probe, name)
                            ? hook_named(name)
                            : NULL;
    void *meant = hook ? library_find_global(twin) : NULL;
    if (!meant || (hook->next && (void *)hook->next != meant))
        return;
    if (definition(layer, name))
        hook->name = twin;
    else if (library_find_global(hook->name) != meant)
        return;
    binary_write(layer, slot, probe->bias + probe->symbols[definition(probe, name)].st_value);
}

void layers_connect(struct hook *hooks, size_t count)
{
    if (exports_was_missing("MPI_Wait"))
        return;
    int saved = errno;
    mpi_hooks = hooks;
    mpi_hooks_end = hooks + count;
    const struct link_map *own = library_at(hooks);
    for (const struct link_map *library = own ? own->l_prev : NULL;
         library && layer_count < MOST_LAYERS; library = library->l_prev) {
        struct binary binary = binary_of(library);
        if (defines_mpi(&binary))
            layers[layer_count++] = library;
    }
    for (size_t i = 0; i < layer_count; i++) {
        struct binary layer = binary_of(layers[i]), probe = binary_of(own);
        for (size_t k = 0; k < layer.of_calls.count; k++)
            connect_slot(&layer, &layer.of_calls.first[k], &probe);
        for (size_t k = 0; k < layer.of_data.count; k++)
            connect_slot(&layer, &layer.of_data.first[k], &probe);
    }
    errno = saved;
}

/* MPICH's Fortran bindings for large counts call those for C, as a layer does. */
enum layering layer_at(const void *address)
{
    const struct link_map *library = library_at(address);
    if (!library)
        return LAYER_NONE;
    struct binary binary = binary_of(library);
    bool listed = definition(&binary, "mpi_send_f08ts_large_");
    for (size_t i = 0; i < layer_count; i++)
        listed |= layers[i] == library;
    if (!listed || library->l_prev)
        return listed ? LAYER_INSIDE : LAYER_NONE;
    Dl_info info;
    return dladdr(address, &info) && info.dli_sname && hook_named(info.dli_sname) ? LAYER_INSIDE
                                                                                  : LAYER_PERHAPS;
}
