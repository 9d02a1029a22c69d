/* Simulates a CPU with FAKE_COUNTERS hardware counters, each of which counts nanoseconds of CPU
 * time. Preloaded, it turns hardware events into software ones on their way to the kernel.
 *
 * FAKE_CPU is Sounder's /proc/cpuinfo. The events in FAKE_SILENT, such as "r5c43 rf045", never
 * happen. With -DMIXED, a node whose name ends in 1 is a Zen 3 with eight counters, and the others
 * are of no known family and have two. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DESCRIPTORS = 4096, ARGUMENTS = 6 };

static int group_sizes[DESCRIPTORS];

#ifdef MIXED
__attribute__((constructor)) static void choose_cpu(void)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    bool first = host[strlen(host) - 1] == '1';
    setenv("FAKE_COUNTERS", first ? "8" : "2", 1);
    setenv("FAKE_CPU",
           first ? "vendor_id: AuthenticAMD\ncpu family: 25\nmodel: 1\n"
                 : "vendor_id: Other\ncpu family: 7\nmodel: 1\n",
           1);
}
#endif

/* PAPI opens the file in another mode, and needs all of it. */
FILE *fopen(const char *filename, const char *modes)
{
    char *cpu = getenv("FAKE_CPU");
    if (cpu && strcmp(filename, "/proc/cpuinfo") == 0 && strcmp(modes, "re") == 0)
        return fmemopen(cpu, strlen(cpu), "r");
    return ((FILE * (*)(const char *, const char *)) dlsym(RTLD_NEXT, "fopen"))(filename, modes);
}

static bool is_silent(const struct perf_event_attr *event)
{
    char name[32];
    snprintf(name, sizeof name, "r%04llx", (unsigned long long)event->config);
    const char *silent = getenv("FAKE_SILENT");
    return silent && event->type == PERF_TYPE_RAW && strstr(silent, name);
}

long syscall(long number, ...) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
    static long (*next)(long, ...);
    if (!next)
        next = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long words[ARGUMENTS];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < ARGUMENTS; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    const struct perf_event_attr *asked = (const void *)words[0];
    if (number != SYS_perf_event_open || asked->type == PERF_TYPE_SOFTWARE)
        return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    const char *counters = getenv("FAKE_COUNTERS");
    int leader = (int)words[3];
    if (leader >= 0 && group_sizes[leader % DESCRIPTORS] >= (counters ? atoi(counters) : 1)) {
        errno = EINVAL;
        return -1;
    }
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = is_silent(asked) ? PERF_COUNT_SW_EMULATION_FAULTS
                                                               : PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = asked->sample_period,
                                    .sample_type = asked->sample_type,
                                    .read_format = asked->read_format,
                                    .disabled = asked->disabled,
                                    .freq = asked->freq,
                                    .exclude_kernel = true,
                                    .exclude_hv = true,
                                    .use_clockid = asked->use_clockid};
    if (event.use_clockid) {
        event.clockid = asked->clockid;
        event.sample_regs_user = asked->sample_regs_user;
        event.sample_stack_user = asked->sample_stack_user;
    }
    long descriptor = next(number, &event, words[1], words[2], words[3], words[4]);
    if (descriptor >= 0 && leader >= 0)
        group_sizes[leader % DESCRIPTORS]++;
    else if (descriptor >= 0)
        group_sizes[descriptor % DESCRIPTORS] = 1;
    return descriptor;
}
