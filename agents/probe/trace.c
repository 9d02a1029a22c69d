/* Samples the callers of a site. The agent unwinds the stack, so the probe only copies it. */
#include "agents/probe/probe.h"
#include "agents/wire/ticks.h"
#include "base/hash.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

/* A site's time is cut into stretches, each an eighth of those before, but between these two. */
enum { SHORTEST_STEP = 1 << 19, LONGEST_STEP = 1 << 25, PAGE = 4096 };

/* The kernel copies it, page by page, because it may end anywhere. */
static uint64_t copy_stack(uint64_t sp, void *copy)
{
    struct iovec local = {copy, TRACE_STACK}, remote[TRACE_STACK / PAGE + 1];
    for (size_t i = 0; i < sizeof remote / sizeof *remote; i++) {
        remote[i] = (struct iovec){(void *)sp, PAGE - sp % PAGE};
        sp += remote[i].iov_len;
    }
    ssize_t size = process_vm_readv(getpid(), &local, 1, remote, sizeof remote / sizeof *remote, 0);
    return size < 0 ? 0 : (uint64_t)size;
}

static uint64_t stretch_after(uint64_t ticks)
{
    uint64_t step = ticks / 8;
    return step < SHORTEST_STEP ? SHORTEST_STEP : step > LONGEST_STEP ? LONGEST_STEP : step;
}

/* A random moment of each stretch speaks for it. The moments do not depend on where calls end, or
 * callers that take turns would hide each other. Returns the ticks that the last call speaks for.
 */
static uint64_t pass_moments(struct tracing *tracing)
{
    uint64_t before = tracing->traced, chance = ticks_now();
    while (tracing->next <= tracing->ticks) {
        tracing->traced += stretch_after(tracing->traced);
        chance = hash_add(chance, 0);
        tracing->next = tracing->traced + chance % stretch_after(tracing->traced);
    }
    return tracing->traced - before;
}

void probe_trace(struct tracing *tracing, uint32_t site)
{
    struct shared *shared = probe_memory;
    uint64_t ticks = pass_moments(tracing);
    if (!shared)
        return;
    int saved = errno;
    uint64_t position = shared->trace_head++, pc, sp, fp, link = 0;
    struct trace *trace = &shared->traces[position % TRACES];
    trace->number = 0;
#if defined(__x86_64__)
    __asm__ volatile("mov %%rbp, %2\n mov %%rsp, %1\n lea 0(%%rip), %0\n nop"
                     : "=a"(pc), "=c"(sp), "=d"(fp));
#else
    __asm__ volatile("mov %2, x29\n mov %3, x30\n mov %1, sp\n adr %0, ."
                     : "=&r"(pc), "=&r"(sp), "=&r"(fp), "=&r"(link));
#endif
    trace->site = site;
    trace->ticks = ticks;
    trace->pc = pc;
    trace->sp = sp;
    trace->fp = fp;
    trace->link = link;
    trace->stack_size = copy_stack(sp, trace->stack);
    trace->number = position + 1;
    errno = saved;
}
