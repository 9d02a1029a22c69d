/* What a call does rarely: meet a new site or thread, wait for the lock, report that it was
 * long. */
#include "agents/probe/mpi/call.h"

#include "agents/probe/kernel.h"
#include "agents/probe/mpi/callers.h"
#include "agents/probe/mpi/python.h"
#include "base/hash.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct rank rank;
_Thread_local struct thread thread;
static _Atomic uint32_t script_object; /* the library whose calls are a script's, or 0 */

void rank_wait_for_lock(void)
{
    for (int spins = 0; rank.locked || atomic_exchange(&rank.locked, true); spins++)
        if (spins > 200)
            sched_yield();
}

void thread_add(struct shared *shared)
{
    static _Atomic unsigned threads;
    unsigned number = threads++; /* the first keeps its place for itself */
    thread.activity_index = (uint8_t)(number ? 1 + (number - 1) % (ACTIVITIES - 1) : 0);
    thread.activity = &shared->activities[thread.activity_index];
    thread.activity->tid = kernel_tid();
}

void thread_count_caller(struct shared *shared)
{
    uint32_t callers = ++rank.callers;
    if (callers > shared->callers)
        shared->callers = callers;
}

/* A site is the same one when its library is loaded again, wherever that lands. */
static struct shared_site *intern(struct shared *shared, enum call_id id, uint32_t object,
                                  uint64_t address, struct script_line script)
{
    static struct map known;
    static struct shared_site *nameless[CALL_COUNT];
    uint64_t key = hash_add(hash_add(hash_add(id, object), address),
                            (uint64_t)script.function << 32 | script.path);
    key = hash_add(key, script.line) | 1;
    struct slot *slot = map_find(&known, key);
    if (slot)
        return slot->pointer;
    uint32_t count = shared->site_count;
    slot = object && count < SITES - CALL_COUNT ? map_add(&known, key) : NULL;
    if (!slot && nameless[id])
        return nameless[id];
    struct shared_site *site = &shared->sites[count];
    site->call = id;
    site->index = count;
    site->source = NO_RANK;
    site->tracing.next = FIRST_TRACE_TICKS;
    if (slot) {
        site->object = object;
        site->address = address;
        site->function = script.function;
        site->path = script.path;
        site->line = script.line;
        slot->pointer = site;
    } else {
        nameless[id] = site;
    }
    shared->site_count = count + 1;
    return site;
}

struct new_site {
    struct shared *shared;
    enum call_id id;
    const void *address;
    struct shared_site *site;
};

/* dladdr() takes the loader's lock, which a thread may hold while it waits for ours. */
static void site_add(void *context)
{
    struct new_site *new = context;
    struct shared *shared = new->shared;
    enum call_id id = new->id;
    const void *address = new->address;
    int saved = errno;
    const char *last_byte = (const char *)address - 1;
    Dl_info info;
    struct link_map *library = NULL;
    char *path = NULL;
    if (dladdr1(last_byte, &info, (void **)&library, RTLD_DL_LINKMAP) && library)
        path = realpath(library->l_name[0] ? library->l_name : "/proc/self/exe", NULL);

    bool scripted = path && python_is_binding(path);
    rank_lock();
    struct shared_site *site =
        path ? intern(shared, id, sounder_wrappers.probe->text(path),
                      (uint64_t)last_byte - library->l_addr, (struct script_line){0})
             : intern(shared, id, 0, 0, (struct script_line){0});
    if (scripted)
        script_object = site->object;
    struct slot *slot = map_add(&rank.sites, site_key(id, address));
    if (slot)
        slot->pointer = site;
    rank_unlock();
    free(path);
    errno = saved;
    new->site = site;
}

static struct shared_site stand_in; /* used under the rank's lock */

struct shared_site *site_unless_paused(const struct shared *shared, struct shared_site *site,
                                       uint64_t enter)
{
    if (enter ? enter >= shared->counted_from : !shared->paused)
        return site;
    stand_in.index = site->index;
    stand_in.tracing.next = UINT64_MAX;
    return &stand_in;
}

void sites_forget_recent(void)
{
    for (size_t i = 0; i < RECENT_SITES; i++)
        rank.recent[i].key = 0;
}

static struct shared_site *site_in_script(struct shared *shared, struct shared_site *site)
{
    struct script_line line;
    if (!python_line(&line))
        return site;
    rank_lock();
    site = intern(shared, site->call, site->object, 0, line);
    rank_unlock();
    return site;
}

static struct shared_site *site_known(uint64_t key)
{
    rank_lock();
    if (rank.unloaded) {
        rank.unloaded = false;
        map_clear(&rank.sites);
    }
    const struct slot *slot = map_find(&rank.sites, key);
    struct shared_site *site = slot ? slot->pointer : NULL;
    rank_unlock();
    return site;
}

/* A layer's own call is no site, so it always takes this way. */
struct found_site site_find(struct shared *shared, enum call_id id, const void *address,
                            uintptr_t frame)
{
    struct shared_site *site = site_known(site_key(id, address));
    if (!site) {
        address = caller_behind_layers(id, address, frame);
        site = site_known(site_key(id, address));
    }
    uint64_t key = site_key(id, address);
    if (!site) {
        struct new_site new = {shared, id, address, NULL};
        sounder_wrappers.probe->on_own_stack(site_add, &new);
        site = new.site;
    }
    if (script_object && site->object == script_object)
        return (struct found_site){site_in_script(shared, site), address};
    if (!rank.threaded) {
        recent_site(key)->site = site;
        atomic_store_explicit(&recent_site(key)->key, key, memory_order_relaxed);
    }
    return (struct found_site){site, address};
}

/* The first long calls of a stratum all go to the agent, later ones at random and ever more rarely:
 * their number grows with the logarithm of the run's length. */
void call_was_long(struct shared *shared, const struct stratum *stratum, uint64_t ticks)
{
    enum { ALWAYS = 12, URGENT_TICKS = 1 << 24 };
    if (stratum == &stand_in.strata[stratum_of(ticks)] ||
        hash_add(stratum->calls, ticks) % stratum->calls >= ALWAYS)
        return;
    uint64_t head = shared->long_head;
    shared->long_calls[head % LONG_CALLS] = stratum->latest;
    shared->long_head = head + 1;
    int agent = shared->agent;
    if (agent > 0 && ticks >= URGENT_TICKS) { /* before quick calls overwrite the partner's ring */
        int saved = errno;
        kill(agent, QUIET_SIGNAL);
        errno = saved;
    }
}
