#include "agents/node/sampler_ring.h"

#include "agents/node/sampler_buffer.h"
#include "agents/wire/shared.h"
#include "base/alloc.h"
#include "base/clock.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TIMER_RING = 256 << 10, TAP_RING = 128 << 10, SMALL_RING = 64 << 10 };

/* So many samples may come between two drains. A ring that holds fewer is sampled less often. */
static const double BETWEEN_DRAINS = 15;

/* The kernel writes the registers in the order of their numbers. */
#if defined(__x86_64__)
#define REGISTER_MASK                                                                              \
    (1ULL << PERF_REG_X86_BP | 1ULL << PERF_REG_X86_SP | 1ULL << PERF_REG_X86_IP |                 \
     1ULL << PERF_REG_X86_FLAGS)
struct saved_registers {
    uint64_t fp, sp, pc, flags;
};
#elif defined(__aarch64__)
#define REGISTER_MASK                                                                              \
    (1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR | 1ULL << PERF_REG_ARM64_SP |          \
     1ULL << PERF_REG_ARM64_PC)
struct saved_registers {
    uint64_t fp, link, sp, pc;
};
#else
#error "Sounder samples on x86-64 and aarch64"
#endif

/* A sample as far as the copy of the stack, which the number of its valid bytes follows. */
struct sample_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t real_time, count, enabled, running;
    uint64_t abi;
    struct saved_registers registers;
    uint64_t stack_size;
};

struct lost_record {
    struct perf_event_header header;
    uint64_t id, count;
};

/* The time between samples. */
struct pace {
    double period;
    double since; /* when it was set */
};

struct sample_ring {
    struct buffer buffer;
    size_t stack;
    struct pace pace; /* of the kernel's timer */
    bool user_only;
    double period;   /* in force at the last sample; 0 for a tap */
    uint64_t count;  /* at the last sample */
    double earliest; /* the time of a sample that is still to come */
};

static uint64_t nanoseconds(double seconds)
{
    return (uint64_t)(1e9 * seconds);
}

/* Weights come from the counter, since PERF_SAMPLE_PERIOD repeats a timer's first period for ever.
 * Times are real time, since perf's monotonic clock ignores time namespaces. */
static int open_event(int tid, struct perf_event_attr event, bool user_only)
{
    event.size = sizeof event;
    event.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_READ |
                        PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    event.sample_regs_user = REGISTER_MASK;

    event.exclude_kernel |= user_only;
    event.exclude_hv = event.use_clockid = true;
    event.clockid = CLOCK_REALTIME;
    return (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* A quarter of the descriptors is left to sockets and to other ranks' main threads. */
static bool is_scarce(int descriptor)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)descriptor >= limit.rlim_cur / 4 * 3;
}

/* Without a period it is a tap. */
static struct sample_ring *open_ring(int tid, struct perf_event_attr event, double period,
                                     size_t size)
{
    double now = clock_now();
    int descriptor = open_event(tid, event, false);
    bool user_only = descriptor < 0 && (errno == EACCES || errno == EPERM);
    if (user_only)
        descriptor = open_event(tid, event, true);
    if (descriptor < 0)
        return NULL;
    struct sample_ring *ring = xcalloc(1, sizeof *ring);
    *ring = (struct sample_ring){.buffer = {.descriptor = descriptor,
                                            .size = size,
                                            .least = 4 * (size_t)event.sample_stack_user,
                                            .expendable = !period},
                                 .stack = event.sample_stack_user,
                                 .pace = {period, now},
                                 .user_only = user_only,
                                 .period = period,
                                 .earliest = now};
    int refusal = !period && is_scarce(descriptor) ? EMFILE
                  : buffer_map(&ring->buffer) < 0  ? ENOMEM
                                                   : 0;
    if (!refusal)
        return ring;
    ring_destroy(ring);
    errno = refusal;
    return NULL;
}

struct sample_ring *ring_create(int tid, double period, size_t stack)
{
    return open_ring(tid,
                     (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                              .config = PERF_COUNT_SW_CPU_CLOCK,
                                              .sample_period = nanoseconds(period),
                                              .sample_stack_user = (uint32_t)stack},
                     period, (size_t)TIMER_RING << (stack > SAMPLE_STACK) << (stack == DEEP_STACK));
}

struct sample_ring *ring_create_tap(int tid, struct perf_event_attr event, unsigned hertz)
{
    event.freq = true;
    event.sample_freq = hertz;
    event.sample_stack_user = SAMPLE_STACK;
    return open_ring(tid, event, 0, TAP_RING);
}

/* The mapping keeps the event alive. */
void ring_spare_descriptor(struct sample_ring *ring)
{
    if (!is_scarce(ring->buffer.descriptor))
        return;
    double period = ring->pace.period;
    buffer_shrink(&ring->buffer, SMALL_RING);
    ring_set_period(ring, period);
    close(ring->buffer.descriptor);
    ring->buffer.descriptor = -1;
}

struct ring_reading ring_read_count(const struct sample_ring *ring)
{
    uint64_t values[3] = {0};
    if (read(ring->buffer.descriptor, values, sizeof values) != sizeof values)
        return (struct ring_reading){0};
    return (struct ring_reading){(double)values[0], 1e-9 * (double)values[1],
                                 1e-9 * (double)values[2]};
}

void ring_destroy(struct sample_ring *ring)
{
    if (!ring)
        return;
    buffer_close(&ring->buffer);
    free(ring);
}

void ring_set_period(struct sample_ring *ring, double period)
{
    size_t room = ring->buffer.size / (sizeof(struct sample_record) + ring->stack + 8);
    period *= fmax(BETWEEN_DRAINS / (double)room, 1);
    uint64_t value = nanoseconds(period);
    if (period == ring->pace.period || ring->buffer.descriptor < 0)
        return;
    ring->pace = (struct pace){period, clock_now()};
    ioctl(ring->buffer.descriptor, PERF_EVENT_IOC_PERIOD, &value);
}

double ring_seconds(const struct sample_ring *ring)
{
    /* Without a descriptor, the last sample is half a period ago on average. */
    return ring->buffer.descriptor < 0 ? 1e-9 * (double)ring->count + ring->period / 2
                                       : 1e-9 * ring_read_count(ring).count;
}

bool ring_is_evicted(const struct sample_ring *ring)
{
    return !ring->buffer.control;
}

bool ring_ended(const struct sample_ring *ring)
{
    struct pollfd state = {.fd = ring->buffer.descriptor};
    return ring_is_evicted(ring) || (poll(&state, 1, 0) > 0 && state.revents & POLLHUP);
}

/* What to add to real time to get the monotonic clock's; tried again if we were interrupted. */
static double monotonic_offset(void)
{
    for (int attempt = 0;; attempt++) {
        double before = clock_now(), real = clock_seconds(CLOCK_REALTIME), after = clock_now();
        if (after - before < 10e-6 || attempt == 3)
            return (before + after) / 2 - real;
    }
}

/* The CPU time since the last sample, unless samples are missing in between: the time of those that
 * were lost, or that fell into a kernel that we may not sample, is not this line's. */
static double weigh(struct sample_ring *ring, double time, uint64_t count)
{
    struct pace pace = ring->pace;
    double counted = (double)(count - ring->count), elapsed = 1e-9 * counted,
           expected = ring->period;
    ring->count = count;
    if (!ring->period)
        return counted;
    if (pace.period != ring->period && time >= pace.since) {
        expected += pace.period; /* a new period starts the timer afresh */
        ring->period = pace.period;
    }
    double longest = ring->user_only ? 1.5 * expected : expected + 0.01;
    return elapsed <= longest ? elapsed : ring->period;
}

/* Fills in all but the time and the weight. Returns false for a sample without user registers. */
static bool decode(const struct sample_record *record, struct sample *sample)
{
    if (record->header.size < sizeof *record || record->abi == PERF_SAMPLE_REGS_ABI_NONE)
        return false;
    const struct saved_registers *saved = &record->registers;
    *sample = (struct sample){
        .tid = (int)record->tid,
        .registers = {.pc = saved->pc, .sp = saved->sp, .fp = saved->fp},
        .stack = record + 1,
    };
#ifdef __aarch64__
    sample->registers.link = saved->link;
#else
    bool in_kernel =
        (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    sample->faulting = in_kernel && saved->flags & RESUME_FLAG;
#endif
    if (record->stack_size)
        sample->stack_size = ((const uint64_t *)sample->stack)[record->stack_size / 8];
    return true;
}

struct draining {
    struct sample_ring *ring;
    struct usage *usage;
    sample_handler *handler;
    void *context;
    double now, offset;
};

static void take_record(void *context, const struct perf_event_header *header)
{
    const struct draining *draining = context;
    struct sample_ring *ring = draining->ring;
    const struct sample_record *record = (const void *)header;
    struct sample sample;
    if (header->type == PERF_RECORD_LOST) {
        draining->usage->lost += ((const struct lost_record *)header)->count;
    } else if (header->type == PERF_RECORD_SAMPLE && decode(record, &sample)) {
        /* The bounds hold the order when somebody sets the real-time clock. */
        double time = 1e-9 * (double)record->real_time + draining->offset;
        sample.time = ring->earliest = fmax(ring->earliest, fmin(time, draining->now));
        sample.weight = weigh(ring, sample.time, record->count);
        draining->usage->samples++;
        draining->handler(draining->context, &sample);
    }
}

void ring_drain(struct sample_ring *ring, struct usage *usage, sample_handler *handler,
                void *context)
{
    if (!buffer_is_empty(&ring->buffer))
        buffer_drain(
            &ring->buffer, take_record,
            &(struct draining){ring, usage, handler, context, clock_now(), monotonic_offset()});
}

int ring_explain(int number, struct error *error)
{
    switch (number) {
    case EACCES:
    case EPERM:
        return error_set(error, "perf events are forbidden; ask for `sysctl "
                                "kernel.perf_event_paranoid=2`, or allow perf_event_open in the "
                                "container");
    case ENOSYS:
    case ENOENT:
    case ENODEV:
        return error_set(error, "perf events are not available; use a kernel with "
                                "CONFIG_PERF_EVENTS, or allow perf_event_open in the container");
    case ENOMEM:
        return error_set(error, "no locked memory is left for samples; raise `ulimit -l`");
    case EMFILE:
        return error_set(error, "no file descriptor is left for samples; raise `ulimit -n`");
    default:
        return error_set(error, "cannot open a perf event: %s", strerror(number));
    }
}
