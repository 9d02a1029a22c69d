#include "agents/lab/traps.h"

#include "agents/wire/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>

enum { MOST_THREADS = 8, BREAKPOINTS = 4, MOMENT = 150000 /* nanoseconds */ };

static bool add_trap(struct traps *traps, int tid, struct perf_event_attr event)
{
    event.size = sizeof event;
    event.disabled = event.exclude_kernel = event.exclude_hv = 1;
    event.wakeup_events = 1;
    int trap = (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (trap < 0)
        return false;
    VEC_PUSH(traps->descriptors, trap);
    /* The signal is chosen first, for the usual one would end the program. */
    return fcntl(trap, F_SETSIG, QUIET_SIGNAL) == 0 &&
           fcntl(trap, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, tid}) == 0 &&
           fcntl(trap, F_SETFL, O_ASYNC) == 0 && ioctl(trap, PERF_EVENT_IOC_REFRESH, 1) == 0;
}

/* A signal that is blocked would stay, for sigwait() to find. */
static bool is_eligible(int pid, int tid, bool *running)
{
    char path[64], line[256];
    bool open = false;
    snprintf(path, sizeof path, "/proc/%d/task/%d/status", pid, tid);
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file)) {
        *running |= strncmp(line, "State:\tR", strlen("State:\tR")) == 0;
        if (strncmp(line, "SigBlk:", strlen("SigBlk:")) == 0)
            open = !(strtoull(line + strlen("SigBlk:"), NULL, 16) >> (QUIET_SIGNAL - 1) & 1);
    }
    if (file)
        fclose(file);
    return open;
}

static bool trap_thread(struct traps *traps, int tid, const struct body *body, bool at_entries)
{
    if (!at_entries)
        return add_trap(traps, tid,
                        (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                                 .config = PERF_COUNT_SW_TASK_CLOCK,
                                                 .sample_period = MOMENT});
    int count = 0;
    OPERATIONS_EACH (operation, body)
        if (operation->facts->entry && operation->facts->address && count++ < BREAKPOINTS)
            add_trap(traps, tid,
                     (struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                              .bp_type = HW_BREAKPOINT_X,
                                              .bp_addr = body->bias + operation->facts->address,
                                              .bp_len = sizeof(long),
                                              .sample_period = 1});
    return true;
}

int traps_set(struct traps *traps, const struct body *body, bool at_entries, struct error *error)
{
    VEC_EACH (trap, traps->descriptors)
        if (!at_entries)
            ioctl(*trap, PERF_EVENT_IOC_REFRESH, 1);
    if (traps->descriptors.count)
        return 0;
    int refusal = 0;
    traps->lab->trapping = true;
    for (size_t i = 0; i < SIGNALLED_THREADS && traps->threads < MOST_THREADS; i++) {
        int tid = traps->lab->threads[i];
        bool running = false;
        if (tid <= 0 || !is_eligible(traps->pid, tid, &running) || !running)
            continue;
        traps->threads++;
        refusal = trap_thread(traps, tid, body, at_entries) || errno == ESRCH ? refusal : errno;
    }
    return refusal
               ? error_set(error,
                           "perf events are needed to stop the program there, and they fail: %s",
                           strerror(refusal))
               : 0;
}

void traps_clear(struct traps *traps)
{
    VEC_EACH (trap, traps->descriptors)
        close(*trap);
    VEC_FREE(traps->descriptors);
    traps->lab->trapping = false;
}
