/* Preloaded, it simulates a file system that hangs: calls on paths in $HUNG_FOLDER return only once
 * the file $HUNG_UNTIL exists. It defines syscall(), so that the probe hands it on to the agent. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void hang_at(const char *path)
{
    const char *folder = getenv("HUNG_FOLDER"), *until = getenv("HUNG_UNTIL");
    while (folder && until && strncmp(path, folder, strlen(folder)) == 0 &&
           faccessat(AT_FDCWD, until, F_OK, 0) != 0)
        usleep(10000);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int access(const char *path, int mode)
{
    hang_at(path);
    return faccessat(AT_FDCWD, path, mode, 0);
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    hang_at(path);
    return openat(AT_FDCWD, path, flags, mode);
}

long syscall(long number, ...)
{
    long (*next)(long, ...) = dlsym(RTLD_NEXT, "syscall"), with[6];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < 6; i++)
        with[i] = va_arg(rest, long);
    va_end(rest);
    return next(number, with[0], with[1], with[2], with[3], with[4], with[5]);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
