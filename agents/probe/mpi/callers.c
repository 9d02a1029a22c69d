/* Unwinding takes microseconds. So it is done once for each of the user's calls, and also tells
 * where on the stack that call's return address lay. Later calls look there, and trust what they
 * find if the unwinder has found the same before. */
#include "agents/probe/mpi/callers.h"

#include "base/hash.h"

#include <dlfcn.h>
#include <errno.h>
#include <unwind.h>

enum { MOST_FRAMES = 16, MOST_CALLERS = 1 << 16 };

/* Return addresses may carry a signature in their upper bits on aarch64. */
#if defined(__aarch64__)
static const uintptr_t ADDRESS_MASK = (1ULL << 48) - 1;
#else
static const uintptr_t ADDRESS_MASK = ~0ULL;
#endif

static struct map distances; /* from the wrapper's frame, by the layer's site */
static struct map callers;   /* by the layer's site and the user's */

/* The compiler's unwinder is loaded only for a program with a layer. */
static __typeof__(_Unwind_Backtrace) *_Atomic unwind;
static __typeof__(_Unwind_GetIP) *frame_address;
static __typeof__(_Unwind_GetCFA) *frame_stack;

static bool load_unwinder(void)
{
    static atomic_bool tried;
    void *library = tried ? NULL : dlopen("libgcc_s.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library && (frame_address = (__typeof__(frame_address))dlsym(library, "_Unwind_GetIP")) &&
        (frame_stack = (__typeof__(frame_stack))dlsym(library, "_Unwind_GetCFA")))
        unwind = (__typeof__(_Unwind_Backtrace) *)dlsym(library, "_Unwind_Backtrace");
    if (!atomic_exchange(&tried, true))
        dlerror();
    return unwind;
}

struct walk {
    uintptr_t address;       /* where the wrapper returns to */
    uintptr_t caller, stack; /* the frame above the outermost one of a layer, so far */
    unsigned frames;
    bool in_layer; /* the last frame was */
};

/* It stops at code that is surely the user's or MPI's, so a callback's call stays the callback's.
 */
static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument)
{
    struct walk *walk = argument;
    uintptr_t address = frame_address(context);
    if (!walk->frames && address != walk->address)
        return _URC_NO_REASON;
    if (walk->in_layer && address) {
        walk->caller = address;
        walk->stack = frame_stack(context);
    }
    enum layering layering = sounder_wrappers.probe->layer_at((const char *)address - 1);
    walk->in_layer = layering == LAYER_INSIDE;
    return layering == LAYER_NONE || ++walk->frames == MOST_FRAMES ? _URC_END_OF_STACK
                                                                   : _URC_NO_REASON;
}

static void walk_stack(void *argument)
{
    struct walk *walk = argument;
    int saved = errno;
    if (sounder_wrappers.probe->layer_at((const char *)walk->address - 1) != LAYER_NONE &&
        load_unwinder())
        unwind(visit, walk);
    errno = saved;
}

static uintptr_t word_at(uintptr_t address)
{
    return *(const uintptr_t *)address & ADDRESS_MASK;
}

static void remember(uint64_t key, const struct walk *walk, uintptr_t frame)
{
    uintptr_t place = walk->stack - sizeof place;
    while (place >= frame && word_at(place) != walk->caller)
        place -= sizeof place;
    if (place < frame || callers.count >= MOST_CALLERS)
        return;
    rank_lock();
    struct slot *slot = map_find(&distances, key);
    if (slot || (slot = map_add(&distances, key)))
        slot->word = place - frame;
    if (!map_find(&callers, hash_add(key, walk->caller)))
        map_add(&callers, hash_add(key, walk->caller));
    rank_unlock();
}

const void *caller_behind_layers(enum call_id id, const void *address, uintptr_t frame)
{
    uint64_t key = site_key(id, address);
    rank_lock();
    const struct slot *slot = map_find(&distances, key);
    uintptr_t guess = slot ? word_at(frame + slot->word) : 0;
    bool known = slot && map_find(&callers, hash_add(key, guess));
    rank_unlock();
    if (known)
        return (const void *)guess;
    struct walk walk = {.address = (uintptr_t)address};
    sounder_wrappers.probe->on_own_stack(walk_stack, &walk);
    if (!walk.caller)
        return address;
    remember(key, &walk, frame);
    return (const void *)walk.caller;
}
