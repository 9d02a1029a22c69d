#include "agents/probe/own_stack.h"

#include "agents/probe/kernel.h"
#include "agents/probe/probe.h"

#include <sys/mman.h>

enum { SPARE_STACKS = 16, GUARD = 64 * 1024 /* the largest page */ };

static char *_Atomic spare[SPARE_STACKS];

char *own_stack_take(void)
{
    for (size_t i = 0; i < SPARE_STACKS; i++) {
        char *stack = spare[i] ? atomic_exchange(&spare[i], NULL) : NULL;
        if (stack)
            return stack;
    }
    long start = KERNEL(mmap, NULL, GUARD + OWN_STACK_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1);
    if (start < 0)
        return NULL;
    KERNEL(mprotect, start, GUARD, PROT_NONE);
    return (char *)start + GUARD;
}

void own_stack_release(char *stack)
{
    for (size_t i = 0; i < SPARE_STACKS; i++) {
        char *none = NULL;
        if (!spare[i] && atomic_compare_exchange_strong(&spare[i], &none, stack))
            return;
    }
    KERNEL(munmap, stack - GUARD, GUARD + OWN_STACK_SIZE);
}

/* The frame pointer leads back, so that an unwinder finds the callers. */
PRIVATE void sounder_call_on(void *context, void (*work)(void *), char *top);
#if defined(__x86_64__)
__asm__(".pushsection .text\n .globl sounder_call_on\n .hidden sounder_call_on\n"
        "sounder_call_on: .cfi_startproc\n"
        "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"
        "mov %rdx, %rsp\n call *%rsi\n"
        "leave\n .cfi_def_cfa %rsp, 8\n ret\n .cfi_endproc\n .popsection\n");
#else
__asm__(".pushsection .text\n .balign 4\n .globl sounder_call_on\n .hidden sounder_call_on\n"
        "sounder_call_on: .cfi_startproc\n"
        "stp x29, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n"
        ".cfi_offset 29, -16\n .cfi_offset 30, -8\n"
        "mov x29, sp\n .cfi_def_cfa_register 29\n"
        "mov sp, x2\n blr x1\n"
        "mov sp, x29\n ldp x29, x30, [sp], 16\n .cfi_def_cfa sp, 0\n"
        ".cfi_restore 29\n .cfi_restore 30\n ret\n .cfi_endproc\n .popsection\n");
#endif

void own_stack_run(void (*work)(void *context), void *context)
{
    char *stack = own_stack_take();
    if (!stack) {
        work(context);
        return;
    }
    uint64_t mask = UINT64_MAX;
    KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, &mask, sizeof mask);
    sounder_call_on(context, work, stack + OWN_STACK_SIZE);
    KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    own_stack_release(stack);
}
