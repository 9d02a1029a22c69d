#include "agents/probe/gomp_runtime.h"

#include "agents/probe/hooks.h"
#include "agents/probe/meters.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>

static const char *const names[] = {
#define NAME(name) #name,
#include "agents/probe/gomp.def"
};

/* A library with its runtime. Once on the list it stays, as does the library. */
struct client {
    const struct link_map *library;
    struct runtime runtime;
    struct client *next;
};

const struct runtime *first_runtime;
static struct client *_Atomic clients;

static void fill(struct runtime *runtime, const struct link_map *provider)
{
    for (size_t i = 0; i < GOMP_FUNCTIONS; i++)
        runtime->functions[i] = (function *)hook_find_in(provider->l_name, names[i]);
    runtime->followed = runtime->functions[INDEX_omp_get_max_active_levels] &&
                        runtime->functions[INDEX_GOMP_parallel] &&
                        !hook_find_in(provider->l_name, "__kmpc_fork_call");
}

__attribute__((constructor)) static void find_first_runtime(void)
{
    static struct runtime runtime;
    int saved = errno;
    const struct link_map *provider = probe_library_at(dlsym(RTLD_NEXT, "GOMP_parallel"));
    if (provider) {
        fill(&runtime, provider);
        first_runtime = &runtime;
    }
    dlerror();
    errno = saved;
}

static bool precedes(const struct link_map *first, const struct link_map *second)
{
    while (first && first != second)
        first = first->l_next;
    return first;
}

/* The loader binds to what was global when the library came, and else to what the library needs. */
static const struct link_map *provider_for(const struct link_map *library, const char *name)
{
    const struct link_map *global = probe_library_at(dlsym(RTLD_NEXT, name));
    const struct link_map *own =
        precedes(global, library) ? NULL : probe_library_at(hook_find_in(library->l_name, name));
    return own ? own : global;
}

static const struct runtime *add_client(const struct link_map *library,
                                        const struct link_map *provider)
{
    static struct runtime spare;
    struct client *client = calloc(1, sizeof *client);
    fill(client ? &client->runtime : &spare, provider);
    if (!client)
        return &spare;
    if (library)
        dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD);
    client->library = library;
    client->next = clients;
    while (!atomic_compare_exchange_weak(&clients, &client->next, client))
        continue;
    return &client->runtime;
}

static const struct runtime *known_runtime(const struct link_map *library,
                                           enum gomp_function wanted)
{
    for (const struct client *client = clients; client; client = client->next)
        if (client->library == library && client->runtime.functions[wanted])
            return &client->runtime;
    return NULL;
}

/* After a tail call the caller is the runtime itself, or the probe, or a library without OpenMP. */
const struct runtime *runtime_find(const void *caller, enum gomp_function wanted)
{
    static _Thread_local const struct runtime *latest;
    const struct link_map *library = probe_library_at(caller);
    bool has_latest = latest && latest->functions[wanted];
    const struct runtime *runtime = known_runtime(library, wanted);
    if (!runtime && has_latest && library == probe_library_at(&clients))
        runtime = latest;
    if (runtime)
        return latest = runtime;
    int saved = errno;
    const struct link_map *provider = library ? provider_for(library, names[wanted]) : NULL;
    if (provider && !known_runtime(provider, wanted))
        add_client(provider, provider);
    if (provider)
        latest = add_client(library, provider);
    else if (!has_latest && !(latest = known_runtime(NULL, wanted)))
        latest =
            add_client(NULL, probe_library_at(hook_hidden(&(struct hook){.name = names[wanted]})));
    dlerror();
    errno = saved;
    return latest;
}
