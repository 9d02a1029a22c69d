/* The processor's clock, which the probe reads and the agent converts: 1 to 5 ticks a
 * nanosecond. */
#pragma once

#include <stdint.h>

static inline uint64_t ticks_now(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t count, hertz;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
    return count << (__builtin_clzll(hertz) - 32);
#else
#error "Sounder runs on x86-64 and aarch64"
#endif
}
