/* Exports the MPI functions without knowing any MPI. Each symbol is a jump through a table, which
 * its first call points at the wrapper for the MPI in use, or else at the function that it
 * hides. */
#include "agents/probe/io.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* An entry of the table is the target, then the symbol's name. Until it is bound, the target is a
 * stub that passes the entry to sounder_first_call, which keeps the arguments around probe_bind. */
struct entry {
    function *_Atomic target;
    const char *name;
};

#if defined(__x86_64__)
#define JUMP "endbr64\n jmp *1f(%rip)\n"
#define STUB "endbr64\n lea 1f(%rip), %r11\n jmp sounder_first_call\n"
__asm__(".text\n sounder_first_call: .cfi_startproc\n"
        ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax\n push %\\r\n .cfi_adjust_cfa_offset 8\n .endr\n"
        "mov %r11, %rdi\n call probe_bind\n mov %rax, %r11\n"
        ".irp r, rax, r9, r8, rcx, rdx, rsi, rdi\n pop %\\r\n .cfi_adjust_cfa_offset -8\n .endr\n"
        "jmp *%r11\n .cfi_endproc\n");
#else
#define JUMP "adrp x16, 1f\n ldr x16, [x16, :lo12:1f]\n br x16\n"
#define STUB "adrp x17, 1f\n add x17, x17, :lo12:1f\n b sounder_first_call\n"
__asm__(
    ".text\n .balign 4\n sounder_first_call: .cfi_startproc\n"
    "stp x29, x30, [sp, -80]!\n .cfi_def_cfa_offset 80\n .cfi_offset 30, -72\n"
    "stp x0, x1, [sp, 16]\n stp x2, x3, [sp, 32]\n stp x4, x5, [sp, 48]\n stp x6, x7, [sp, 64]\n"
    "mov x0, x17\n bl probe_bind\n mov x16, x0\n"
    "ldp x0, x1, [sp, 16]\n ldp x2, x3, [sp, 32]\n ldp x4, x5, [sp, 48]\n ldp x6, x7, [sp, 64]\n"
    "ldp x29, x30, [sp], 80\n .cfi_def_cfa_offset 0\n br x16\n .cfi_endproc\n");
#endif

#define SYMBOL(name)                                                                               \
    ".text\n .balign 16\n .globl " name "\n .type " name ", %function\n" name                      \
    ": .cfi_startproc\n" JUMP "2:" STUB ".cfi_endproc\n .size " name ", . - " name "\n"            \
    ".section .rodata\n 3: .asciz \"" name "\"\n"                                                  \
    ".data\n 1: .quad 2b, 3b\n"

__asm__(".pushsection .data\n .balign 16\n sounder_entries:\n"
#define CALL(Name, name, ...)                                                                      \
    SYMBOL("MPI_" #Name) SYMBOL("mpi_" #name "_") SYMBOL("mpi_" #name "_f08_")
#include "agents/wire/mpi_calls.def"
        ".popsection\n");

extern struct entry sounder_entries[] __attribute__((visibility("hidden")));

struct wrappers *probe_wrappers;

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

static bool is_ours(const void *address)
{
    Dl_info found, own;
    return dladdr(address, &found) && dladdr(&probe_wrappers, &own) &&
           found.dli_fbase == own.dli_fbase;
}

/* The definition that the program would use without us. An MPI that came with dlopen(RTLD_LOCAL),
 * as under Python, is not in the global scope, so each library is asked. Its handle stays open, so
 * that the definition cannot go away. */
void *probe_find_hidden(const char *name)
{
    void *found = dlsym(RTLD_NEXT, name);
    struct library_search search;
    for (int i = 1; !found && (search.skip = i, dl_iterate_phdr(pick_library, &search)); i++) {
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        found = library ? dlsym(library, name) : NULL;
        if (found && is_ours(found))
            found = NULL;
        if (library && !found)
            dlclose(library);
    }
    return found;
}

static void load_wrappers(void)
{
    Dl_info mpi;
    char path[PATH_MAX];
    void *init = probe_find_hidden("ompi_mpi_init");
    if (!probe_shared() || !init || !dladdr(init, &mpi) ||
        !probe_path("libsounder-openmpi.so", path, sizeof path))
        return;
    dlopen(mpi.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    static const struct services services = {probe_shared, probe_text, probe_trace, io_file,
                                             io_count};
    struct wrappers *wrappers = library ? dlsym(library, "sounder_wrappers") : NULL;
    if (wrappers)
        wrappers->probe = &services;
    probe_wrappers = wrappers;
}

function *probe_bind(struct entry *entry);

__attribute__((used)) function *probe_bind(struct entry *entry)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved = errno;
    function *target = (function *)probe_find_hidden(entry->name);
    if (!target) { /* the dynamic loader would end the program likewise */
        fprintf(stderr, "%s: %s is called, but only Sounder's probe defines it\n",
                program_invocation_name, entry->name);
        _exit(127);
    }
    pthread_once(&once, load_wrappers);
    size_t call = (size_t)(entry - sounder_entries) / BINDING_COUNT;
    size_t binding = (size_t)(entry - sounder_entries) % BINDING_COUNT;
    if (probe_wrappers) {
        probe_wrappers->next[call][binding] = target;
        target = probe_wrappers->wrapper[call][binding];
    } else if ((call == CALL_Init || call == CALL_Init_thread) && probe_shared()) {
        probe_shared()->phase = PHASE_UNKNOWN_MPI;
    }
    entry->target = target;
    dlerror();
    errno = saved;
    return target;
}

/* After this, an address may belong to another library than before. */
EXPORT int dlclose(void *handle)
{
    static int (*_Atomic next)(void *);
    if (!next)
        next = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
    int result = next(handle);
    probe_unloaded();
    if (probe_wrappers)
        probe_wrappers->unloaded();
    return result;
}
