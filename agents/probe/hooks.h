/* The functions that the probe exports in place of other libraries'. Each symbol is a jump, which
 * its first call points at a wrapper, or at the function that it hides. */
#pragma once

#include "agents/probe/probe.h"

/* The two pointers that change are set atomically; clang cannot initialise an _Atomic one. */
struct hook {
    function *target;
    const char *name;
    function *(*bind)(struct hook *hook); /* gives the target */
    function *wrapper;
    function *next; /* what the wrapper calls */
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
        stub_##name, #name, hook_bind, (function *)(wrapper), NULL}

/* Exports `name`, and begins the definition of its wrapper. */
// NOLINTBEGIN(bugprone-macro-parentheses): a type, and parameters with their own
#define WRAP(type, name, parameters)                                                               \
    static type wrap_##name parameters;                                                            \
    HOOK(name, wrap_##name);                                                                       \
    static type wrap_##name parameters
// NOLINTEND(bugprone-macro-parentheses)

#define HIDDEN(name) ((__typeof__(wrap_##name) *)hook_next(&hook_##name))
#define CALLER __builtin_return_address(0)

/* Sets `next`, and gives the wrapper. */
function *hook_bind(struct hook *hook);

/* The function that the hook hides. Without one it ends the program, as the loader would. */
function *hook_hidden(const struct hook *hook);

/* The definition of `name` in the library at that path or in those that it needs, unless that is
 * ours. The library then stays open, so that the definition cannot go away. */
void *hook_find_in(const char *path, const char *name);

/* Binds the hook, and gives its target. */
function *hook_first_call(struct hook *hook);

HOT function *hook_next(struct hook *hook)
{
    if (RARELY(!__atomic_load_n(&hook->next, __ATOMIC_RELAXED)))
        hook_first_call(hook);
    return __atomic_load_n(&hook->next, __ATOMIC_RELAXED);
}
