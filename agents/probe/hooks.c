#include "agents/probe/hooks.h"

#include "agents/probe/exports.h"
#include "agents/probe/libraries.h"
#include "agents/probe/own_stack.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* Keeps the arguments of any function around hook_first_call. */
#if defined(__x86_64__)
__asm__(".pushsection .text\n .globl sounder_first_call\n .hidden sounder_first_call\n"
        "sounder_first_call: .cfi_startproc\n"
        ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax\n push %\\r\n .cfi_adjust_cfa_offset 8\n .endr\n"
        "sub $128, %rsp\n .cfi_adjust_cfa_offset 128\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups %xmm\\n, 16 * \\n(%rsp)\n .endr\n"
        "mov %r11, %rdi\n mov 184(%rsp), %rsi\n call hook_first_call\n mov %rax, %r11\n"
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
        "mov x0, x17\n mov x1, x30\n bl hook_first_call\n mov x16, x0\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "ldr x\\n, [sp, 16 + 8 * \\n]\n ldr q\\n, [sp, 80 + 16 * \\n]\n .endr\n"
        "ldp x29, x30, [sp], 208\n .cfi_def_cfa_offset 0\n br x16\n .cfi_endproc\n .popsection\n");
#endif

enum { MOST_HOOKS = 4096 };

/* Those that a first call has bound. The others' libraries stay for good. */
static struct hook *_Atomic late[MOST_HOOKS];
static _Atomic size_t late_count;

static void list_as_late(struct hook *hook)
{
    function *none = NULL, *stub = __atomic_load_n(&hook->target, __ATOMIC_SEQ_CST);
    if (__atomic_compare_exchange_n(&hook->stub, &none, stub, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST))
        late[late_count++ % MOST_HOOKS] = hook;
}

void hook_fail(const char *name)
{
    dprintf(STDERR_FILENO, "%s: %s is called, but only Sounder's probe defines it\n",
            program_invocation_name, name);
    _exit(127);
}

struct first_call {
    struct hook *hook;
    const void *caller;
    function *target;
};

static void choose_target(void *context)
{
    struct first_call *call = context;
    struct hook *hook = call->hook;
    int saved = errno;
    list_as_late(hook);
    bool ambiguous = exports_is_ambiguous(hook->name);
    void *hidden = ambiguous ? library_find_for(library_at(call->caller), hook->name) : NULL;
    if (!hidden && !(hidden = library_find_any(hook->name)))
        hook_fail(hook->name);
    call->target = hook->bind(hook, (function *)hidden, ambiguous);
    if (!ambiguous)
        __atomic_store_n(&hook->target, call->target, __ATOMIC_SEQ_CST);
    errno = saved;
}

__attribute__((used)) function *hook_first_call(struct hook *hook, const void *caller)
{
    struct first_call call = {hook, caller, NULL};
    own_stack_run(choose_target, &call);
    return call.target;
}

function *hook_bind(struct hook *hook, function *hidden, bool ambiguous)
{
    (void)ambiguous;
    function *known = NULL;
    __atomic_compare_exchange_n(&hook->next, &known, hidden, false, __ATOMIC_SEQ_CST,
                                __ATOMIC_SEQ_CST);
    return !known || known == hidden ? hook->wrapper : hidden;
}

void hooks_reconsider(const char *name)
{
    for (size_t i = 0; i < late_count; i++)
        if (late[i] && strcmp(late[i]->name, name) == 0)
            __atomic_store_n(&late[i]->target, late[i]->stub, __ATOMIC_SEQ_CST);
}

void hooks_forget_unloaded(void)
{
    for (size_t i = 0; i < late_count; i++) {
        struct hook *hook = late[i];
        if (!hook || !hook->next || library_at((const void *)hook->next))
            continue;
        __atomic_store_n(&hook->target, hook->stub, __ATOMIC_SEQ_CST);
        __atomic_store_n(&hook->next, NULL, __ATOMIC_SEQ_CST);
    }
}

/* A first call could come from a signal handler, or from a thread that the holder of the loader's
 * lock waits for. What a constructor has loaded meanwhile may go again. */
__attribute__((constructor)) static void bind_early(void)
{
    extern PRIVATE struct hook __start_sounder_hooks[], __stop_sounder_hooks[];
    int saved = errno;
    for (struct hook *hook = __start_sounder_hooks; hook < __stop_sounder_hooks; hook++)
        if (!hook->next && !exports_was_missing(hook->name) &&
            (hook->next = (function *)library_find_global(hook->name)))
            __atomic_store_n(&hook->target, hook->wrapper, __ATOMIC_RELEASE);
    errno = saved;
}
