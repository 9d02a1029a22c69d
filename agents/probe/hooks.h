/* The functions that the probe exports in place of other libraries'. Each symbol is a jump, which
 * its first call points at a wrapper, or at the function that it hides. */
#pragma once

#include "agents/probe/probe.h"

/* The pointers that change are set atomically; clang cannot initialise an _Atomic one. */
struct hook {
    function *target;
    const char *name;
    /* Gives the target for a call that is meant for `hidden`. If that is `ambiguous`, other callers
     * mean other functions. */
    function *(*bind)(struct hook *hook, function *hidden, bool ambiguous);
    function *wrapper;
    function *next; /* what the wrapper calls */
    function *stub; /* the first target, kept by the first call */
};

/* Until a hook is bound, its target is a stub that passes it to sounder_first_call. */
#if defined(__x86_64__)
#define HOOK_JUMP(hook) "endbr64\n jmp *" hook "(%rip)\n"
#define HOOK_STUB(hook) "endbr64\n lea " hook "(%rip), %r11\n jmp sounder_first_call\n"
#else
#define HOOK_JUMP(hook) "adrp x16, " hook "\n ldr x16, [x16, :lo12:" hook "]\n br x16\n"
#define HOOK_STUB(hook) "adrp x17, " hook "\n add x17, x17, :lo12:" hook "\n b sounder_first_call\n"
#endif

/* The assembly for the symbol `name`, its hook's label and its stub's. */
#define HOOK_CODE(name, hook, stub)                                                                \
    ".pushsection .text\n .balign 16\n .globl " name "\n .type " name ", %function\n" name         \
    ": .cfi_startproc\n" HOOK_JUMP(hook) stub ":" HOOK_STUB(hook) ".cfi_endproc\n"                 \
                                                                  ".size " name ", . - " name      \
                                                                  "\n .popsection\n"

#define HOOK(name, wrapper)                                                                        \
    extern PRIVATE function stub_##name;                                                           \
    __asm__(".globl stub_" #name "\n" HOOK_CODE(#name, "hook_" #name, "stub_" #name));             \
    __attribute__((used, section("sounder_hooks"), aligned(8))) struct hook hook_##name = {        \
        stub_##name, #name, hook_bind, (function *)(wrapper), NULL, NULL}

/* Exports `name`, and begins the definition of its wrapper. */
// NOLINTBEGIN(bugprone-macro-parentheses): a type, and parameters with their own
#define WRAP(type, name, parameters)                                                               \
    static type wrap_##name parameters;                                                            \
    HOOK(name, wrap_##name);                                                                       \
    static type wrap_##name parameters
// NOLINTEND(bugprone-macro-parentheses)

#define HIDDEN(name) ((__typeof__(wrap_##name) *)hook_next(&hook_##name))
#define CALLER __builtin_return_address(0)

/* Sets `next` and gives the wrapper, unless that serves another definition. */
function *hook_bind(struct hook *hook, function *hidden, bool ambiguous);

/* Ends the program for calling a function that does not exist, as the loader would. */
_Noreturn void hook_fail(const char *name);

/* Binds the hook, and gives the target for a call that returns to `caller`. */
function *hook_first_call(struct hook *hook, const void *caller);

/* Another definition of that name has come, so its next call must choose again. */
void hooks_reconsider(const char *name);

/* Unbinds the hooks whose functions have been unloaded. */
void hooks_forget_unloaded(void);

HOT function *hook_next(struct hook *hook)
{
    if (RARELY(!__atomic_load_n(&hook->next, __ATOMIC_RELAXED)))
        hook_first_call(hook, NULL);
    return __atomic_load_n(&hook->next, __ATOMIC_RELAXED);
}
