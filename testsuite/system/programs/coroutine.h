/* Runs a function on a painted stack, and prints how deep that was used. Link with -z now, as
 * binding a function on its first call takes kilobytes. */
#pragma once

#include <stdio.h>
#include <string.h>
#include <ucontext.h>

enum { PAINT = 0xa5, COROUTINE_STACK = 256 * 1024 };

static inline size_t painted_depth(const unsigned char *stack, size_t size)
{
    size_t untouched = 0;
    while (untouched < size && stack[untouched] == PAINT)
        untouched++;
    return size - untouched;
}

static inline void measure_depth(const char *name, void (*body)(void))
{
    static unsigned char stack[COROUTINE_STACK];
    ucontext_t outer, inner;
    memset(stack, PAINT, sizeof stack);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, body, 0);
    swapcontext(&outer, &inner);
    fprintf(stderr, "depth %s %zu\n", name, painted_depth(stack, sizeof stack));
}

#define MEASURE_DEPTH(body) measure_depth(#body, body)
