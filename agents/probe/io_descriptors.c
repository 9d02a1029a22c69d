#include "agents/probe/io_descriptors.h"

#include "agents/probe/kernel.h"
#include "agents/probe/own_stack.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

_Atomic uint64_t io_descriptors[DESCRIPTORS];

struct labelling {
    int descriptor;
    uint32_t label;
};

static void label_from_kernel(void *context)
{
    struct labelling *labelling = context;
    char link[32] = "/proc/self/fd/", path[512], *end = link + strlen(link);
    for (int rest = labelling->descriptor; rest >= 10; rest /= 10)
        end++;
    for (int rest = labelling->descriptor; *end != '/'; rest /= 10)
        *end-- = (char)('0' + rest % 10);
    long length = KERNEL(readlinkat, AT_FDCWD, link, path, sizeof path - 1);
    path[length < 0 ? 0 : length] = '\0';
    labelling->label = length > 0 ? io_file(path) : 0;
}

static uint32_t label_of(int descriptor)
{
    struct labelling labelling = {descriptor, 0};
    own_stack_run(label_from_kernel, &labelling);
    return labelling.label;
}

/* Inlined, its buffer would stay on the stack during the caller's other calls. */
__attribute__((noinline)) static bool is_file(int descriptor)
{
    struct stat status = {0};
    return KERNEL(fstat, descriptor, &status) == 0 &&
           (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) || S_ISCHR(status.st_mode) ||
            S_ISDIR(status.st_mode));
}

static bool is_standard_stream(int descriptor)
{
    return descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO;
}

uint32_t io_learn(int descriptor, const char *path)
{
    uint32_t file = FILE_KNOWN;
    if (!path && is_standard_stream(descriptor)) {
        file |= FILE_COUNTED |
                io_file(descriptor == STDOUT_FILENO ? "standard output" : "standard error");
    } else if (is_file(descriptor)) {
        file |= FILE_COUNTED | (path ? io_file(path) : label_of(descriptor));
        file |= KERNEL(fcntl, descriptor, F_GETFL) & O_DSYNC ? FILE_SYNCHRONOUS : 0;
    }
    io_descriptors[descriptor % DESCRIPTORS] = (uint64_t)descriptor << 32 | file;
    return file;
}

/* The descriptor may have been closed where no wrapper saw it, and be a socket by now. */
static bool is_still_file(int descriptor)
{
    bool file = is_standard_stream(descriptor) || is_file(descriptor);
    if (!file)
        io_forget(descriptor);
    return file;
}

void io_end(struct io_start start, const char *name, const void *address, enum io_kind kind,
            ssize_t bytes)
{
    if (!start.enter)
        return;
    uint64_t leave = ticks_now(), moved = bytes > 0 ? (uint64_t)bytes : 0;
    struct io_call call = {.name = name,
                           .address = address,
                           .kind = kind,
                           .leave = leave,
                           .ticks = leave > start.enter ? leave - start.enter : 0,
                           .read = kind == IO_KIND_READ ? moved : 0,
                           .written = kind == IO_KIND_WRITE ? moved : 0};
    if (RARELY(call.ticks >= LONG_TICKS) && start.descriptor >= 0 &&
        !is_still_file(start.descriptor))
        return;
    io_record(&call, start.file & FILE_LABEL,
              start.file & FILE_SYNCHRONOUS && call.written ? IO_SYNCHRONOUS
              : io_is_small(&call)                          ? IO_SMALL
                                                            : IO_PLAIN);
}

/* The kernel has found the path to be a bad address if it says so. */
static const char *readable(const char *path, bool failed)
{
    return failed && errno == EFAULT ? NULL : path;
}

void io_end_by_name(struct io_start start, const char *name, const void *address, const char *path,
                    bool failed)
{
    if (!start.enter)
        return;
    uint32_t file = io_file(readable(path, failed));
    io_count(IO_KIND_METADATA, name, address, file, 0, ticks_now() - start.enter);
}

void io_end_open(struct io_start start, const char *name, const void *address, const char *path,
                 int descriptor)
{
    if (descriptor >= 0)
        io_forget(descriptor);
    if (!start.enter)
        return;
    uint32_t file =
        descriptor >= 0 ? io_learn(descriptor, path) : FILE_COUNTED | io_file(readable(path, true));
    if (file & FILE_COUNTED)
        io_count(IO_KIND_OPEN, name, address, file & FILE_LABEL, 0, ticks_now() - start.enter);
}
