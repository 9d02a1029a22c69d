/* The wrappers for stdio, whose own system calls no wrapper sees. The stream's buffer tells what a
 * call has moved to or from the kernel. A call that only copies to or from that buffer is not
 * counted. */
#include "agents/probe/hooks.h"
#include "agents/probe/io_descriptors.h"

#include <stdarg.h>
#include <stdio.h>

enum { IS_FILE_BUFFER = 0x2000 }; /* among glibc's flags; a stream in memory lacks it */

HOT int descriptor_of(const FILE *stream)
{
    return stream && stream->_flags & IS_FILE_BUFFER ? stream->_fileno : -1;
}

HOT ssize_t unwritten(const FILE *stream)
{
    return stream->_IO_write_ptr - stream->_IO_write_base;
}

HOT ssize_t unread(const FILE *stream)
{
    return stream->_IO_read_end - stream->_IO_read_ptr;
}

/* A stream that is flushed at each line, or at once, has no room by this account. */
HOT bool has_room(const FILE *stream, size_t size)
{
    return stream->_IO_write_end - stream->_IO_write_ptr >= (ssize_t)size;
}

/* `bytes` is what the call has given to the stream or taken from it, by its `result`. */
// NOLINTBEGIN(bugprone-macro-parentheses): parameters and arguments have their own
#define WRITING(type, plain, call, bytes)                                                          \
    struct io_start start = io_begin(descriptor_of(stream));                                       \
    ssize_t before = start.enter ? unwritten(stream) : 0;                                          \
    type result = call;                                                                            \
    if (start.enter)                                                                               \
    io_end(start, #plain, CALLER, IO_KIND_WRITE, before + (ssize_t)(bytes)-unwritten(stream))

#define WRITER(type, name, plain, parameters, arguments, size, bytes)                              \
    WRAP(type, name, parameters)                                                                   \
    {                                                                                              \
        if (!stream || has_room(stream, size))                                                     \
            return HIDDEN(name) arguments;                                                         \
        WRITING(type, plain, HIDDEN(name) arguments, bytes);                                       \
        return result;                                                                             \
    }

#define READER(type, name, plain, parameters, arguments, buffered, bytes)                          \
    WRAP(type, name, parameters)                                                                   \
    {                                                                                              \
        if (!stream || (buffered))                                                                 \
            return HIDDEN(name) arguments;                                                         \
        struct io_start start = io_begin(descriptor_of(stream));                                   \
        ssize_t before = unread(stream);                                                           \
        type result = HIDDEN(name) arguments;                                                      \
        io_end(start, #plain, CALLER, IO_KIND_READ, (ssize_t)(bytes) + unread(stream) - before);   \
        return result;                                                                             \
    }

/* Formatting is most of these calls' cost, so they are all counted. */
#define PRINTER(name, plain, parameters, to, call)                                                 \
    WRAP(int, name, parameters)                                                                    \
    {                                                                                              \
        FILE *stream = to;                                                                         \
        va_list rest;                                                                              \
        va_start(rest, format);                                                                    \
        WRITING(int, plain, call, result);                                                         \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

#define SCANNER(name, listed)                                                                      \
    WRAP(int, listed, (FILE * stream, const char *format, va_list rest))                           \
    {                                                                                              \
        return scan(HIDDEN(listed), CALLER, stream, format, rest);                                 \
    }                                                                                              \
    WRAP(int, name, (FILE * stream, const char *format, ...))                                      \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, format);                                                                    \
        int result = scan(HIDDEN(listed), CALLER, stream, format, rest);                           \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

#define FLUSH(name)                                                                                \
    WRAP(int, name, (FILE * stream))                                                               \
    {                                                                                              \
        WRITING(int, fflush, HIDDEN(name)(stream), 0);                                             \
        return result;                                                                             \
    }

#define OPEN(name)                                                                                 \
    WRAP(FILE *, name, (const char *path, const char *mode))                                       \
    {                                                                                              \
        struct io_start start = io_begin_by_name();                                                \
        FILE *stream = HIDDEN(name)(path, mode);                                                   \
        io_end_open(start, "fopen", CALLER, path, descriptor_of(stream));                          \
        return stream;                                                                             \
    }

#define SEEK(name)                                                                                 \
    WRAP(int, name, (FILE * stream, off_t at, int from))                                           \
    {                                                                                              \
        struct io_start start = io_begin(descriptor_of(stream));                                   \
        ssize_t flushed = start.enter ? unwritten(stream) : 0;                                     \
        int result = HIDDEN(name)(stream, at, from);                                               \
        io_end(start, "fseek", CALLER, flushed ? IO_KIND_WRITE : IO_KIND_SEEK, flushed);           \
        return result;                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* How much was taken is not known, but a refill starts the buffer anew. */
HOT int scan(int (*hidden)(FILE *, const char *, va_list), const void *caller, FILE *stream,
             const char *format, va_list rest)
{
    struct io_start start = io_begin(descriptor_of(stream));
    const char *before = start.enter ? stream->_IO_read_ptr : NULL;
    int result = hidden(stream, format, rest);
    if (start.enter)
        io_end(start, "fscanf", caller, IO_KIND_READ,
               !before || stream->_IO_read_ptr < before
                   ? stream->_IO_read_end - stream->_IO_read_base
                   : 0);
    return result;
}

/* Another thread may be reading too, so the pointers are read once, and checked. */
HOT bool has_line(const volatile FILE *stream)
{
    const char *next = stream->_IO_read_ptr, *end = stream->_IO_read_end;
    return next >= stream->_IO_buf_base && next < end && end <= stream->_IO_buf_end &&
           memchr(next, '\n', (size_t)(end - next));
}

WRAP(int, vfprintf, (FILE * stream, const char *format, va_list rest))
{
    WRITING(int, fprintf, HIDDEN(vfprintf)(stream, format, rest), result);
    return result;
}

WRAP(int, __vfprintf_chk, (FILE * stream, int flag, const char *format, va_list rest))
{
    WRITING(int, fprintf, HIDDEN(__vfprintf_chk)(stream, flag, format, rest), result);
    return result;
}

WRAP(int, puts, (const char *text))
{
    FILE *stream = stdout;
    WRITING(int, puts, HIDDEN(puts)(text), strlen(text) + 1);
    return result;
}

WRAP(int, fclose, (FILE * stream))
{
    int descriptor = descriptor_of(stream);
    struct io_start start = io_begin(descriptor);
    ssize_t flushed = start.enter ? unwritten(stream) : 0;
    int result = HIDDEN(fclose)(stream);
    uint64_t leave = ticks_now();
    if (start.enter)
        io_record(&(struct io_call){"fclose", CALLER, IO_KIND_METADATA, leave, leave - start.enter,
                                    0, (uint64_t)flushed},
                  start.file & FILE_LABEL, IO_PLAIN);
    io_forget(descriptor);
    return result;
}

// clang-format off
#define BOTH_LOCKINGS(suffix)                                                                     \
    WRITER(size_t, fwrite##suffix, fwrite, (void *data, size_t size, size_t count, FILE *stream), \
           (data, size, count, stream), size * count, size * result)                              \
    WRITER(int, fputs##suffix, fputs, (const char *text, FILE *stream), (text, stream),           \
           strlen(text), strlen(text))                                                            \
    READER(size_t, fread##suffix, fread, (void *data, size_t size, size_t count, FILE *stream),   \
           (data, size, count, stream), unread(stream) >= (ssize_t)(size * count), size * result) \
    READER(char *, fgets##suffix, fgets, (char *text, int size, FILE *stream),                    \
           (text, size, stream), has_line(stream), result ? strlen(text) : 0)                     \
    FLUSH(fflush##suffix)

BOTH_LOCKINGS()
BOTH_LOCKINGS(_unlocked)
WRITER(int, fputc, fputc, (int byte, FILE *stream), (byte, stream), 1, 1)
WRITER(int, putc, fputc, (int byte, FILE *stream), (byte, stream), 1, 1)
READER(int, fgetc, fgetc, (FILE *stream), (stream), unread(stream) > 0, result != EOF)
READER(int, getc, fgetc, (FILE *stream), (stream), unread(stream) > 0, result != EOF)
READER(ssize_t, getline, getline, (char **text, size_t *size, FILE *stream), (text, size, stream),
       has_line(stream), result)
READER(ssize_t, __getdelim, getline, (char **text, size_t *size, int end, FILE *stream),
       (text, size, end, stream), end == '\n' && has_line(stream), result)
READER(size_t, __fread_chk, fread,
       (void *data, size_t room, size_t size, size_t count, FILE *stream),
       (data, room, size, count, stream), unread(stream) >= (ssize_t)(size * count), size * result)
READER(char *, __fgets_chk, fgets, (char *text, size_t room, int size, FILE *stream),
       (text, room, size, stream), has_line(stream), result ? strlen(text) : 0)
PRINTER(fprintf, fprintf, (FILE *to, const char *format, ...), to,
        HIDDEN(vfprintf)(stream, format, rest))
PRINTER(printf, printf, (const char *format, ...), stdout, HIDDEN(vfprintf)(stream, format, rest))
PRINTER(__fprintf_chk, fprintf, (FILE *to, int flag, const char *format, ...), to,
        HIDDEN(__vfprintf_chk)(stream, flag, format, rest))
PRINTER(__printf_chk, printf, (int flag, const char *format, ...), stdout,
        HIDDEN(__vfprintf_chk)(stream, flag, format, rest))
SCANNER(__isoc99_fscanf, __isoc99_vfscanf)
SCANNER(__isoc23_fscanf, __isoc23_vfscanf)
OPEN(fopen)
OPEN(fopen64)
SEEK(fseek)
SEEK(fseeko)
SEEK(fseeko64)
// clang-format on
