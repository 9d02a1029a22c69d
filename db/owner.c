#include "db/owner.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    FIELDS_BEFORE_START = 19, /* in /proc/PID/stat, from the state to the start time */
    CLOCK_SLACK = 600,        /* seconds by which the real-time clock may have been set since */
};

/* Whether the pid now belongs to a zombie, or to a process that is younger than the run. */
static bool is_not_the_owner(const struct db_run *run)
{
    char line[1024] = "", *path = xprintf("/proc/%d/stat", run->pid);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return false;
    const char *field = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    if (!field || strlen(field) < 3)
        return false;
    field += 2;
    if (*field == 'Z')
        return true;
    for (int i = 0; field && i < FIELDS_BEFORE_START; i++)
        field = strchr(field + 1, ' ');
    if (!field)
        return false;
    double age = clock_seconds(CLOCK_BOOTTIME) - strtod(field, NULL) / (double)sysconf(_SC_CLK_TCK);
    return clock_seconds(CLOCK_REALTIME) - age > run->started + CLOCK_SLACK;
}

bool db_owner_is_gone(const struct db_run *run)
{
    char host[HOST_NAME_MAX + 1] = "";
    if (run->pid <= 0 || !run->host || gethostname(host, sizeof host) < 0 ||
        strcmp(host, run->host) != 0)
        return false;
    return (kill(run->pid, 0) < 0 && errno == ESRCH) || is_not_the_owner(run);
}
