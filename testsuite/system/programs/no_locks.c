/* Preloaded, it simulates a file system whose locks exclude nobody or, with REFUSE_LOCKS, fail. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int control(int file, int command, void *argument)
{
    int asks = command == F_GETLK || command == F_OFD_GETLK;
    if (!asks && command != F_SETLK && command != F_SETLKW && command != F_OFD_SETLK)
        return (int)syscall(SYS_fcntl, file, command, argument);
    if (getenv("REFUSE_LOCKS")) {
        errno = ENOLCK;
        return -1;
    }
    if (asks)
        ((struct flock *)argument)->l_type = F_UNLCK;
    return 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int fcntl(int file, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    return control(file, command, argument);
}

int fcntl64(int file, int command, ...) __attribute__((alias("fcntl")));
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
