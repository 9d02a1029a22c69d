#include "agents/node/sampler_proc.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static int thread_open(int pid, int tid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Reads a file of a thread, opening it if *descriptor is -1. Returns -1 and sets errno if not. */
static int read_file(int pid, int tid, const char *name, int *descriptor, char *text, size_t size)
{
    if (*descriptor < 0)
        *descriptor = thread_open(pid, tid, name);
    ssize_t length = *descriptor < 0 ? -1 : pread(*descriptor, text, size - 1, 0);
    text[length < 0 ? 0 : length] = '\0';
    return length < 0 ? -1 : 0;
}

bool thread_read_times(int pid, int tid, struct thread_times *times)
{
    char text[96], *rest;
    int descriptor = -1;
    int result = read_file(pid, tid, "schedstat", &descriptor, text, sizeof text);
    if (descriptor >= 0)
        close(descriptor);
    if (result < 0)
        return false;
    times->ran = 1e-9 * (double)strtoull(text, &rest, 10);
    times->queued = 1e-9 * (double)strtoull(rest, NULL, 10);
    return true;
}

struct thread_files thread_files(int pid, int tid)
{
    return (struct thread_files){.pid = pid, .tid = tid, .stat = -1, .syscall = -1};
}

void thread_files_close(struct thread_files *files)
{
    if (files->stat >= 0)
        close(files->stat);
    if (files->syscall >= 0)
        close(files->syscall);
    files->stat = files->syscall = -1;
}

enum thread_state thread_read_state(struct thread_files *files)
{
    enum { FIELDS_FROM_STATE_TO_THREADS = 17 };
    char text[512];
    if (read_file(files->pid, files->tid, "stat", &files->stat, text, sizeof text) < 0)
        return errno == ESRCH || errno == ENOENT ? THREAD_ENDED : THREAD_AWAKE;
    const char *field = strrchr(text, ')'); /* the name before it may hold any character */
    if (!field || !field[1])
        return THREAD_AWAKE;
    char letter = *(field += 2);
    if (letter != 'Z' && letter != 'X')
        return letter == 'S' || letter == 'D' || letter == 'I' ? THREAD_BLOCKED : THREAD_AWAKE;
    for (int i = 0; field && i < FIELDS_FROM_STATE_TO_THREADS; i++)
        field = strchr(field + 1, ' ');
    return field && strtol(field, NULL, 10) > 1 ? THREAD_AWAKE : THREAD_ENDED;
}

/* "running", or numbers from the call's to the stack pointer and the program counter; empty if
 * hidden. */
struct system_call {
    char text[256];
};

static void read_system_call(struct thread_files *files, struct system_call *call)
{
    read_file(files->pid, files->tid, "syscall", &files->syscall, call->text, sizeof call->text);
}

static struct registers registers_of(const struct system_call *call)
{
    struct registers registers = {0};
    for (const char *field = call->text; (field = strchr(field, ' ')); field++) {
        registers.sp = registers.pc;
        registers.pc = strtoull(field, NULL, 16);
    }
    return registers;
}

static bool awaits_others(const struct system_call *call)
{
    static const long CALLS[] = {
        SYS_futex, SYS_ppoll,  SYS_pselect6,   SYS_epoll_pwait, SYS_wait4, SYS_rt_sigtimedwait,
#ifdef __x86_64__
        SYS_poll,  SYS_select, SYS_epoll_wait,
#endif
    };
    char *end;
    long number = strtol(call->text, &end, 10);
    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        if (number == CALLS[i])
            return true;
    return end == call->text;
}

/* In two parts, because the stack may end at the page boundary between them. */
static size_t copy_stack(int pid, uint64_t sp, void *copy)
{
    size_t first = SAMPLE_STACK - sp % SAMPLE_STACK;
    struct iovec local = {copy, SAMPLE_STACK};
    struct iovec remote[] = {{(void *)sp, first}, {(void *)(sp + first), SAMPLE_STACK - first}};
    ssize_t size = process_vm_readv(pid, &local, 1, remote, COUNT_OF(remote), 0);
    return size < 0 ? 0 : (size_t)size;
}

enum thread_state thread_look(struct thread_files *files, struct sample *sample, void *stack)
{
    struct system_call call, after;
    read_system_call(files, &call);
    enum thread_state state = call.text[0] == 'r' ? THREAD_AWAKE : thread_read_state(files);
    if (state != THREAD_BLOCKED)
        return state;
    sample->blocked = true;
    sample->waiting = awaits_others(&call);
    sample->registers = registers_of(&call);
    sample->stack = stack;
    sample->stack_size = copy_stack(files->tid, sample->registers.sp, stack);
    read_system_call(files, &after);
    /* If it moved on, the copy may be of another call. */
    return strcmp(call.text, after.text) == 0 ? THREAD_BLOCKED : THREAD_AWAKE;
}

void thread_touch_stack(int tid, uint64_t sp)
{
    char bytes[DEEP_STACK / SAMPLE_STACK + 1];
    struct iovec remote[sizeof bytes];
    for (size_t i = 0; i < sizeof bytes; i++)
        remote[i] = (struct iovec){(void *)(sp + i * SAMPLE_STACK), 1};
    process_vm_readv(tid, &(struct iovec){bytes, sizeof bytes}, 1, remote, sizeof bytes, 0);
}
