/* The wrappers for POSIX's calls on files. The forms for large files and for _FORTIFY_SOURCE are
 * counted under the plain name. */
#include "agents/probe/hooks.h"
#include "agents/probe/io_descriptors.h"

#include <fcntl.h>
#include <stdarg.h>

// NOLINTBEGIN(bugprone-macro-parentheses): parameters and arguments have their own
#define ON_DESCRIPTOR(type, name, plain, KIND, parameters, arguments)                              \
    WRAP(type, name, parameters)                                                                   \
    {                                                                                              \
        struct io_start start = io_begin(file);                                                    \
        type result = HIDDEN(name) arguments;                                                      \
        io_end(start, #plain, CALLER, IO_KIND_##KIND, result);                                     \
        return result;                                                                             \
    }

#define BY_NAME(name, plain, parameters, arguments)                                                \
    WRAP(int, name, parameters)                                                                    \
    {                                                                                              \
        struct io_start start = io_begin_by_name();                                                \
        int result = HIDDEN(name) arguments;                                                       \
        io_end_by_name(start, #plain, CALLER, path, result < 0);                                   \
        return result;                                                                             \
    }

#define OPEN(name, plain, parameters, arguments, prepare)                                          \
    WRAP(int, name, parameters)                                                                    \
    {                                                                                              \
        prepare;                                                                                   \
        struct io_start start = io_begin_by_name();                                                \
        int result = HIDDEN(name) arguments;                                                       \
        io_end_open(start, #plain, CALLER, path, result);                                          \
        return result;                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define TAKE_MODE                                                                                  \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;  \
    va_end(rest)

#define TRANSFER(name, plain, KIND)                                                                \
    ON_DESCRIPTOR(ssize_t, name, plain, KIND, (int file, void *data, size_t size),                 \
                  (file, data, size))
#define TRANSFER_AT(name, plain, KIND)                                                             \
    ON_DESCRIPTOR(ssize_t, name, plain, KIND, (int file, void *data, size_t size, off_t at),       \
                  (file, data, size, at))

// clang-format off
TRANSFER(read, read, READ)
TRANSFER(readv, readv, READ)
TRANSFER(write, write, WRITE)
TRANSFER(writev, writev, WRITE)
ON_DESCRIPTOR(ssize_t, __read_chk, read, READ, (int file, void *data, size_t size, size_t room),
              (file, data, size, room))
ON_DESCRIPTOR(int, fsync, fsync, SYNC, (int file), (file))
ON_DESCRIPTOR(int, fdatasync, fdatasync, SYNC, (int file), (file))
ON_DESCRIPTOR(int, syncfs, syncfs, SYNC, (int file), (file))

BY_NAME(access, access, (const char *path, int mode), (path, mode))
BY_NAME(unlink, unlink, (const char *path), (path))
BY_NAME(unlinkat, unlinkat, (int folder, const char *path, int flags), (folder, path, flags))
BY_NAME(remove, remove, (const char *path), (path))
BY_NAME(rename, rename, (const char *path, const char *to), (path, to))
BY_NAME(mkdir, mkdir, (const char *path, mode_t mode), (path, mode))
BY_NAME(rmdir, rmdir, (const char *path), (path))

#define BOTH_SIZES(bits)                                                                          \
    TRANSFER_AT(pread##bits, pread, READ)                                                         \
    TRANSFER_AT(preadv##bits, preadv, READ)                                                       \
    TRANSFER_AT(pwrite##bits, pwrite, WRITE)                                                      \
    TRANSFER_AT(pwritev##bits, pwritev, WRITE)                                                    \
    ON_DESCRIPTOR(ssize_t, __pread##bits##_chk, pread, READ,                                      \
                  (int file, void *data, size_t size, off_t at, size_t room),                     \
                  (file, data, size, at, room))                                                   \
    ON_DESCRIPTOR(off_t, lseek##bits, lseek, SEEK, (int file, off_t at, int from),                \
                  (file, at, from))                                                               \
    ON_DESCRIPTOR(int, ftruncate##bits, ftruncate, METADATA, (int file, off_t size),              \
                  (file, size))                                                                   \
    OPEN(open##bits, open, (const char *path, int flags, ...), (path, flags, mode), TAKE_MODE)    \
    OPEN(openat##bits, openat, (int folder, const char *path, int flags, ...),                    \
         (folder, path, flags, mode), TAKE_MODE)                                                  \
    OPEN(__open##bits##_2, open, (const char *path, int flags), (path, flags), )                  \
    OPEN(creat##bits, creat, (const char *path, mode_t mode), (path, mode), )                     \
    BY_NAME(stat##bits, stat, (const char *path, void *status), (path, status))                   \
    BY_NAME(lstat##bits, lstat, (const char *path, void *status), (path, status))                 \
    BY_NAME(__xstat##bits, stat, (int form, const char *path, void *status),                      \
            (form, path, status))                                                                 \
    BY_NAME(__lxstat##bits, lstat, (int form, const char *path, void *status),                    \
            (form, path, status))

BOTH_SIZES()
BOTH_SIZES(64)
// clang-format on

WRAP(int, close, (int file))
{
    struct io_start start = io_begin(file);
    int result = HIDDEN(close)(file);
    start.descriptor = -1;
    io_end(start, "close", CALLER, IO_KIND_METADATA, 0);
    io_forget(file);
    return result;
}

WRAP(int, dup2, (int from, int to))
{
    int result = HIDDEN(dup2)(from, to);
    io_forget(to);
    return result;
}

WRAP(int, dup3, (int from, int to, int flags))
{
    int result = HIDDEN(dup3)(from, to, flags);
    io_forget(to);
    return result;
}
