#include "agents/probe/hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

/* Keeps the arguments of any function around hook_first_call. */
#if defined(__x86_64__)
__asm__(".pushsection .text\n .globl sounder_first_call\n .hidden sounder_first_call\n"
        "sounder_first_call: .cfi_startproc\n"
        ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax\n push %\\r\n .cfi_adjust_cfa_offset 8\n .endr\n"
        "sub $128, %rsp\n .cfi_adjust_cfa_offset 128\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups %xmm\\n, 16 * \\n(%rsp)\n .endr\n"
        "mov %r11, %rdi\n call hook_first_call\n mov %rax, %r11\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups 16 * \\n(%rsp), %xmm\\n\n .endr\n"
        "add $128, %rsp\n .cfi_adjust_cfa_offset -128\n"
        ".irp r, rax, r9, r8, rcx, rdx, rsi, rdi\n pop %\\r\n .cfi_adjust_cfa_offset -8\n .endr\n"
        "jmp *%r11\n .cfi_endproc\n .popsection\n");
#else
__asm__(".pushsection .text\n .balign 4\n .globl sounder_first_call\n .hidden sounder_first_call\n"
        "sounder_first_call: .cfi_startproc\n"
        "stp x29, x30, [sp, -208]!\n .cfi_def_cfa_offset 208\n .cfi_offset 30, -200\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "str x\\n, [sp, 16 + 8 * \\n]\n str q\\n, [sp, 80 + 16 * \\n]\n .endr\n"
        "mov x0, x17\n bl hook_first_call\n mov x16, x0\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "ldr x\\n, [sp, 16 + 8 * \\n]\n ldr q\\n, [sp, 80 + 16 * \\n]\n .endr\n"
        "ldp x29, x30, [sp], 208\n .cfi_def_cfa_offset 0\n br x16\n .cfi_endproc\n .popsection\n");
#endif

__attribute__((used)) function *hook_first_call(struct hook *hook)
{
    int saved = errno;
    function *target = hook->bind(hook);
    __atomic_store_n(&hook->target, target, __ATOMIC_RELEASE);
    errno = saved;
    return target;
}

static bool is_ours(const void *address)
{
    Dl_info found, own;
    return dladdr(address, &found) && dladdr(&probe_memory, &own) &&
           found.dli_fbase == own.dli_fbase;
}

void *hook_find_in(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    void *found = library ? dlsym(library, name) : NULL;
    if (found && !is_ours(found))
        return found;
    if (library)
        probe_close_library(library);
    dlerror();
    return NULL;
}

struct library_search {
    int skip;
    char path[PATH_MAX];
};

static int pick_library(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct library_search *search = context;
    if (search->skip-- > 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", info->dlpi_name);
    return 1;
}

/* A library that came with dlopen(RTLD_LOCAL), as under Python, is not in the global scope. */
__attribute__((noinline)) static void *ask_each_library(const char *name)
{
    void *found = NULL;
    struct library_search search;
    for (int i = 1; !found && (search.skip = i, dl_iterate_phdr(pick_library, &search)); i++)
        found = hook_find_in(search.path, name);
    dlerror();
    return found;
}

void *probe_find_hidden(const char *name)
{
    void *found = dlsym(RTLD_NEXT, name);
    return found ? found : ask_each_library(name);
}

/* dlsym() does not find what the C library keeps only for old programs. */
static function *find_next(const char *name)
{
#if defined(__x86_64__)
    static const char oldest[] = "GLIBC_2.2.5";
#else
    static const char oldest[] = "GLIBC_2.17";
#endif
    void *found = dlsym(RTLD_NEXT, name);
    return (function *)(found ? found : dlvsym(RTLD_NEXT, name, oldest));
}

/* A first call could come from a signal handler, or from a thread that the holder of the loader's
 * lock waits for. */
__attribute__((constructor)) static void bind_early(void)
{
    extern PRIVATE struct hook __start_sounder_hooks[], __stop_sounder_hooks[];
    int saved = errno;
    for (struct hook *hook = __start_sounder_hooks; hook < __stop_sounder_hooks; hook++)
        if (!hook->next && (hook->next = find_next(hook->name)))
            __atomic_store_n(&hook->target, hook->wrapper, __ATOMIC_RELEASE);
    dlerror();
    errno = saved;
}

function *hook_hidden(const struct hook *hook)
{
    function *hidden = find_next(hook->name);
    if (!hidden)
        hidden = (function *)ask_each_library(hook->name);
    if (!hidden) {
        dprintf(STDERR_FILENO, "%s: %s is called, but only Sounder's probe defines it\n",
                program_invocation_name, hook->name);
        _exit(127);
    }
    return hidden;
}

function *hook_bind(struct hook *hook)
{
    __atomic_store_n(&hook->next, hook_hidden(hook), __ATOMIC_RELAXED);
    return hook->wrapper;
}

int probe_close_library(void *handle)
{
    static int (*_Atomic next)(void *);
    if (!next)
        next = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
    return next(handle);
}
