#include "agents/node/sampler_ring.h"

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
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TIMER_RING = 256 << 10, TAP_RING = 128 << 10 };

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

struct sample_ring {
    int descriptor;
    struct perf_event_mmap_page *control;
    size_t size; /* of the data, a power of two */
    bool user_only;
    double period;   /* in force at the last sample; 0 for a tap */
    uint64_t count;  /* at the last sample */
    double earliest; /* the time of a sample that is still to come */
};

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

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

static int map_ring(struct sample_ring *ring, size_t stack)
{
    for (; ring->size >= 4 * stack && ring->size >= page_size(); ring->size /= 2) {
        ring->control = mmap(NULL, page_size() + ring->size, PROT_READ | PROT_WRITE, MAP_SHARED,
                             ring->descriptor, 0);
        if (ring->control != MAP_FAILED)
            return 0;
    }
    return -1;
}

static struct sample_ring *open_ring(struct sample_ring ring, int tid, struct perf_event_attr event)
{
    ring.earliest = clock_now();
    ring.descriptor = open_event(tid, event, false);
    if (ring.descriptor < 0 && (errno == EACCES || errno == EPERM)) {
        ring.user_only = true;
        ring.descriptor = open_event(tid, event, true);
    }
    if (ring.descriptor < 0)
        return NULL;
    if (map_ring(&ring, event.sample_stack_user) < 0) {
        close(ring.descriptor);
        errno = ENOMEM;
        return NULL;
    }
    return memcpy(xcalloc(1, sizeof ring), &ring, sizeof ring);
}

struct sample_ring *ring_create(int tid, double period, size_t stack)
{
    return open_ring((struct sample_ring){.period = period,
                                          .size = (size_t)TIMER_RING << (stack > SAMPLE_STACK)
                                                                     << (stack == DEEP_STACK)},
                     tid,
                     (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                              .config = PERF_COUNT_SW_CPU_CLOCK,
                                              .sample_period = nanoseconds(period),
                                              .sample_stack_user = (uint32_t)stack});
}

struct sample_ring *ring_create_tap(int tid, struct perf_event_attr event, unsigned hertz)
{
    event.freq = true;
    event.sample_freq = hertz;
    event.sample_stack_user = SAMPLE_STACK;
    return open_ring((struct sample_ring){.size = TAP_RING}, tid, event);
}

struct ring_reading ring_read_count(const struct sample_ring *ring)
{
    uint64_t values[3] = {0};
    if (read(ring->descriptor, values, sizeof values) != sizeof values)
        return (struct ring_reading){0};
    return (struct ring_reading){(double)values[0], 1e-9 * (double)values[1],
                                 1e-9 * (double)values[2]};
}

void ring_destroy(struct sample_ring *ring)
{
    if (!ring)
        return;
    munmap(ring->control, page_size() + ring->size);
    close(ring->descriptor);
    free(ring);
}

void ring_set_period(struct sample_ring *ring, double period)
{
    uint64_t value = nanoseconds(period);
    ioctl(ring->descriptor, PERF_EVENT_IOC_PERIOD, &value);
}

bool ring_ended(const struct sample_ring *ring)
{
    struct pollfd state = {.fd = ring->descriptor};
    return poll(&state, 1, 0) > 0 && state.revents & POLLHUP;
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
static double weigh(struct sample_ring *ring, struct pace pace, double time, uint64_t count)
{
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

/* The record at `position`: in place, or in `spare` if it wraps around the ring's end. */
static const struct perf_event_header *record_at(const struct sample_ring *ring, uint64_t position,
                                                 void *spare)
{
    const char *data = (const char *)ring->control + page_size();
    size_t offset = position & (ring->size - 1), room = ring->size - offset;
    const struct perf_event_header *header = (const void *)(data + offset);
    if (header->size <= room)
        return header;
    memcpy(spare, header, room);
    memcpy((char *)spare + room, data, header->size - room);
    return spare;
}

void ring_drain(struct sample_ring *ring, struct pace pace, struct usage *usage,
                sample_handler *handler, void *context)
{
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = ring->control->data_tail;
    if (head == tail)
        return;
    uint64_t spare[(sizeof(struct sample_record) + DEEP_STACK) / 8 + 1];
    double now = clock_now(), offset = monotonic_offset();
    while (tail < head) {
        const struct perf_event_header *header = record_at(ring, tail, spare);
        const struct sample_record *record = (const void *)header;
        struct sample sample;
        if (header->type == PERF_RECORD_LOST) {
            usage->lost += ((const struct lost_record *)header)->count;
        } else if (header->type == PERF_RECORD_SAMPLE && decode(record, &sample)) {
            /* The bounds hold the order when somebody sets the real-time clock. */
            double time = 1e-9 * (double)record->real_time + offset;
            sample.time = ring->earliest = fmax(ring->earliest, fmin(time, now));
            sample.weight = weigh(ring, pace, sample.time, record->count);
            usage->samples++;
            handler(context, &sample);
        }
        tail += header->size;
        __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
    }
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
