/* Records the large blocks of the heap with their callers, to name variables by. Exporting malloc()
 * would put the probe between every library and its allocator. Instead, the slots through which the
 * user's own binaries call it are redirected. */
#include "agents/probe/binary.h"
#include "agents/probe/own_stack.h"
#include "agents/probe/probe.h"

#include <dlfcn.h>
#include <unwind.h>

#if defined(__x86_64__)
/* A container allocates from a function of its own, so its user is further up the stack. The
 * unwinder is that of a C++ program's runtime. It is slow, and so kept for the first blocks. */
enum { UNWOUND_BLOCKS = 512 };
static __typeof__(_Unwind_Backtrace) *backtrace;
static __typeof__(_Unwind_GetIP) *address_of;

static _Unwind_Reason_Code take_caller(struct _Unwind_Context *frame, void *context)
{
    uint64_t *callers = context, address = address_of(frame);
    /* The last entry counts the frames from the direct caller on. */
    uint64_t *count = &callers[BLOCK_CALLERS];
    if (*count || address == callers[0])
        callers[(*count)++] = address;
    return *count < BLOCK_CALLERS ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void take_callers(void *callers)
{
    backtrace(take_caller, callers);
}

static void *record(void *block, size_t size, const void *caller, bool unwinds)
{
    struct shared *shared = probe_memory;
    if (!block || !shared)
        return block;
    /* A block that is freed and allocated again and again must not push the others out. */
    struct heap_block *latest = &shared->lab.blocks[(shared->lab.block_count - 1) % HEAP_BLOCKS];
    if (latest->address == (uint64_t)block && latest->callers[0] == (uint64_t)caller) {
        latest->size = size;
        return block;
    }
    uint32_t number = shared->lab.block_count++;
    uint64_t callers[BLOCK_CALLERS + 1] = {(uint64_t)caller};
    if (unwinds && backtrace && address_of && number < UNWOUND_BLOCKS)
        own_stack_run(take_callers, callers);
    struct heap_block *entry = &shared->lab.blocks[number % HEAP_BLOCKS];
    *entry = (struct heap_block){(uint64_t)block, size, {0}};
    memcpy(entry->callers, callers, sizeof entry->callers);
    return block;
}

#define UNPACK(...) __VA_ARGS__
#define RECORDER(name, bytes, parameters, arguments)                                               \
    static void *(*real_##name)(UNPACK parameters);                                                \
    static void *record_##name(UNPACK parameters)                                                  \
    {                                                                                              \
        if ((bytes) < LEAST_BLOCK)                                                                 \
            return real_##name(UNPACK arguments);                                                  \
        return record(real_##name(UNPACK arguments), bytes, __builtin_return_address(0),           \
                      *#name == '_');                                                              \
    }

RECORDER(malloc, size, (size_t size), (size))
RECORDER(_Znwm, size, (size_t size), (size))
RECORDER(_Znam, size, (size_t size), (size))
RECORDER(calloc, (count * size), (size_t count, size_t size), (count, size))
RECORDER(realloc, size, (void *old, size_t size), (old, size))
RECORDER(aligned_alloc, size, (size_t alignment, size_t size), (alignment, size))
RECORDER(memalign, size, (size_t alignment, size_t size), (alignment, size))

static int (*real_posix_memalign)(void **, size_t, size_t);

static int record_posix_memalign(void **block, size_t alignment, size_t size)
{
    int failure = real_posix_memalign(block, alignment, size);
    if (!failure && size >= LEAST_BLOCK)
        record(*block, size, __builtin_return_address(0), false);
    return failure;
}

#define ALLOCATOR(name)                                                                            \
    {                                                                                              \
#name, (void **)&real_##name, (function *)record_##name                                    \
    }
static const struct allocator {
    const char *name;
    void **real;
    function *recorder;
} allocators[] = {ALLOCATOR(malloc),   ALLOCATOR(_Znwm),         ALLOCATOR(_Znam),
                  ALLOCATOR(calloc),   ALLOCATOR(realloc),       ALLOCATOR(aligned_alloc),
                  ALLOCATOR(memalign), ALLOCATOR(posix_memalign)};
enum { ALLOCATORS = sizeof allocators / sizeof *allocators };

static void redirect_allocators(const struct link_map *library)
{
    const char *path = library->l_name;
    if (strncmp(path, "/lib", strlen("/lib")) == 0 ||
        strncmp(path, "/usr/lib", strlen("/usr/lib")) == 0 || strstr(path, "libsounder-") ||
        strstr(path, "/ld-linux") || strstr(path, "/libc.so"))
        return;
    struct binary binary = binary_of(library);
    const Elf64_Rela *slot = binary.of_calls.first;
    for (size_t i = 0; i < binary.of_calls.count; i++, slot++)
        for (size_t k = 0; k < ALLOCATORS && binary_imports(&binary, slot); k++)
            if (*allocators[k].real && strcmp(binary_name(&binary, slot), allocators[k].name) == 0)
                binary_write(&binary, slot, (uintptr_t)allocators[k].recorder);
}

/* As a callback of dl_iterate_phdr(), it runs while the list cannot change. */
static int redirect_all(struct dl_phdr_info *unused, size_t size, void *context)
{
    (void)unused, (void)size, (void)context;
    for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next)
        redirect_allocators(library);
    return 1;
}

/* A definition that comes before the probe may be the program's own, or a mere stub. */
void probe_record_blocks(void)
{
    for (size_t i = 0; i < ALLOCATORS; i++) {
        void *first = dlsym(RTLD_DEFAULT, allocators[i].name);
        *allocators[i].real = first == dlsym(RTLD_NEXT, allocators[i].name) ? first : NULL;
    }
    *(void **)&backtrace = dlsym(RTLD_DEFAULT, "_Unwind_Backtrace");
    *(void **)&address_of = dlsym(RTLD_DEFAULT, "_Unwind_GetIP");
    dlerror();
    dl_iterate_phdr(redirect_all, NULL);
}
#else
void probe_record_blocks(void)
{
}
#endif
