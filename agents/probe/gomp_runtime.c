#include "agents/probe/gomp_runtime.h"

#include "agents/probe/exports.h"
#include "agents/probe/hooks.h"
#include "agents/probe/libraries.h"
#include "agents/probe/own_stack.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

static const char *const names[] = {
#define NAME(name) #name,
#include "agents/probe/gomp.def"
};

enum { CLIENT_FREE, CLIENT_CHANGING, CLIENT_KNOWN };

/* A library with its runtime. Threads read the list without a lock, so the entry of a library that
 * has gone stays on it, for the next. */
struct client {
    _Atomic int state;
    const struct link_map *library; /* NULL for code that is in none */
    const void *address;            /* within the library */
    void *held; /* the runtime, where the loader would keep it for the library */
    struct runtime runtime;
    struct client *next;
};

const struct runtime *first_runtime;
static struct client *_Atomic clients;
static _Thread_local const struct runtime *latest;

static void fill(struct runtime *runtime, const struct link_map *provider)
{
    for (size_t i = 0; i < GOMP_FUNCTIONS; i++)
        runtime->functions[i] = (function *)library_find(provider, names[i]);
    runtime->followed = runtime->functions[INDEX_omp_get_max_active_levels] &&
                        runtime->functions[INDEX_GOMP_parallel] &&
                        !library_find(provider, "__kmpc_fork_call");
}

__attribute__((constructor)) static void find_first_runtime(void)
{
    static struct runtime runtime;
    if (exports_was_missing("GOMP_parallel"))
        return;
    int saved = errno;
    const struct link_map *provider = library_at(library_find_global("GOMP_parallel"));
    if (provider) {
        fill(&runtime, provider);
        first_runtime = &runtime;
    }
    errno = saved;
}

static bool claim(struct client *client, int state)
{
    return atomic_compare_exchange_strong(&client->state, &state, CLIENT_CHANGING);
}

static struct client *take_entry(void)
{
    for (struct client *client = clients; client; client = client->next)
        if (claim(client, CLIENT_FREE))
            return client;
    struct client *client = calloc(1, sizeof *client);
    if (!client)
        return NULL;
    client->state = CLIENT_CHANGING;
    client->next = clients;
    while (!atomic_compare_exchange_weak(&clients, &client->next, client))
        continue;
    return client;
}

static const struct runtime *add_client(const struct link_map *library,
                                        const struct link_map *provider)
{
    static struct runtime spare;
    struct client *client = take_entry();
    fill(client ? &client->runtime : &spare, provider);
    if (!client)
        return &spare;
    client->library = library;
    client->address = library ? library->l_ld : NULL;
    client->held =
        library && library != provider ? dlopen(provider->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    client->state = CLIENT_KNOWN;
    return &client->runtime;
}

static const struct runtime *known_runtime(const struct link_map *library,
                                           enum gomp_function wanted)
{
    for (const struct client *client = clients; client; client = client->next)
        if (client->state == CLIENT_KNOWN && client->library == library &&
            client->runtime.functions[wanted])
            return &client->runtime;
    return NULL;
}

static bool latest_has(enum gomp_function wanted)
{
    return latest && latest->functions[wanted];
}

struct question {
    const struct link_map *library;
    enum gomp_function wanted;
};

/* Leaves it in `latest`. */
static void learn_runtime(void *context)
{
    const struct question *question = context;
    enum gomp_function wanted = question->wanted;
    int saved = errno;
    const struct link_map *provider =
        question->library ? library_at(library_find_for(question->library, names[wanted])) : NULL;
    if (provider && !known_runtime(provider, wanted))
        add_client(provider, provider);
    if (provider) {
        latest = add_client(question->library, provider);
    } else if (!latest_has(wanted) && !(latest = known_runtime(NULL, wanted))) {
        provider = library_at(library_find_any(names[wanted]));
        if (!provider)
            hook_fail(names[wanted]);
        latest = add_client(NULL, provider);
    }
    errno = saved;
}

/* After a tail call the caller is the runtime itself, or the probe, or a library without OpenMP. */
const struct runtime *runtime_find(const void *caller, enum gomp_function wanted)
{
    const struct link_map *library = library_at(caller);
    const struct runtime *runtime = known_runtime(library, wanted);
    if (runtime)
        return latest = runtime;
    if (!latest_has(wanted) || library != library_at(&clients))
        own_stack_run(learn_runtime, &(struct question){library, wanted});
    return latest;
}

static bool is_gone(const struct client *client)
{
    if (client->library && library_at(client->address) != client->library)
        return true;
    for (size_t i = 0; i < GOMP_FUNCTIONS; i++)
        if (client->runtime.functions[i])
            return !library_at((const void *)client->runtime.functions[i]);
    return false;
}

void runtimes_forget_unloaded(void)
{
    for (struct client *client = clients; client;) {
        if (client->state != CLIENT_KNOWN || !is_gone(client) || !claim(client, CLIENT_KNOWN)) {
            client = client->next;
            continue;
        }
        void *held = client->held;
        client->runtime = (struct runtime){0};
        client->state = CLIENT_FREE;
        if (held)
            library_close(held);
        client = clients; /* the runtime may have gone with it */
    }
}
