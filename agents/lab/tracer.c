/* The copy does not check for the buffer's end. It runs into a closed page. */
#include "agents/lab/tracer.h"

#include <sys/mman.h>

enum { RECORDS = 32768 };

struct tracer {
    const struct strand *strand;
    struct assembler copy;
    uint64_t iterations, *buffer;
    record_reader *reader;
    void *context;
};

static void run(void *context)
{
    struct tracer *tracer = context;
    strand_run(tracer->strand, &tracer->copy, tracer->iterations);
}

static enum ending drain(void *context, uint64_t address, ucontext_t *machine)
{
    struct tracer *tracer = context;
    if (address != (uint64_t)(tracer->buffer + RECORDS))
        return ENDING_FAULTED;
#if defined(__x86_64__)
    machine->uc_mcontext.gregs[REG_RCX] = (greg_t)tracer->buffer;
#else
    (void)machine;
#endif
    return tracer->reader(tracer->context, tracer->buffer, RECORDS) ? ENDING_RETURNED
                                                                    : ENDING_STOPPED;
}

enum ending tracer_run(const struct body *body, const struct strand *strand, uint64_t iterations,
                       record_reader *reader, void *context, double seconds)
{
    size_t size = RECORDS * sizeof(uint64_t);
    struct tracer tracer = {
        strand, .iterations = iterations, .reader = reader, .context = context,
        .buffer = mmap(NULL, size + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    enum ending ending = ENDING_FAULTED;
    strand_adopt(strand);
    if (mprotect(tracer.buffer, size, PROT_READ | PROT_WRITE) == 0 &&
        copy_build(&tracer.copy, body, &strand->start,
                   (struct recipe){VARIANT_CONTROL, .traced = true})) {
        tracer.copy.workspace->cursor = tracer.buffer;
        ending = guard_run(run, drain, &tracer, seconds);
        if (ending == ENDING_RETURNED)
            reader(context, tracer.buffer, (size_t)(tracer.copy.workspace->cursor - tracer.buffer));
    }
    assembler_close(&tracer.copy);
    munmap(tracer.buffer, size + PAGE);
    return ending;
}
