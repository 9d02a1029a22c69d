/* sounder-lab: studies one loop of one process. The agent gives it a socket as standard input, on
 * which come the study and later the seconds that it may take, and the process's shared memory as
 * descriptor 3. Nothing of the program's is mapped here, so no variant can harm it. */
#include "agents/lab/caches.h"
#include "agents/lab/comparison.h"
#include "agents/lab/guard.h"
#include "agents/lab/sharing.h"
#include "base/clock.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

enum { MEMORY = 3 };
static const double TRACE_SHARE = 0.3, SHARING_SHARE = 0.15, USABLE_SHARE = 0.92; /* of the time */

static int examine(struct specimen *specimen, double seconds, struct error *error)
{
    static struct burst burst;
    struct study *study = specimen->body.study;
    double deadline = clock_now() + USABLE_SHARE * seconds;
    if (!study->caches.count)
        study->caches = caches_of_node();
    if (!study->caches.count)
        return error_set(error, "hwloc does not know the node's caches; name them with --caches");
    if (burst_follow(&burst, specimen, TRACE_SHARE * seconds, error) < 0)
        return -1;
    return comparison_make(specimen, &burst, sharing_find(specimen, SHARING_SHARE * seconds),
                           deadline, error);
}

int main(int count, char **arguments)
{
    static struct study study;
    static struct specimen specimen;
    struct shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, MEMORY, 0);
    if (count != 2 || shared == MAP_FAILED ||
        recv(STDIN_FILENO, &study, sizeof study, MSG_WAITALL) != sizeof study) {
        fputs("sounder-lab is started by `sounder search`, not by hand\n", stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    guard_prepare();
    struct error error;
    int status =
        specimen_take(&specimen, &study, shared, (int)strtol(arguments[1], NULL, 10), &error);
    munmap(shared, sizeof *shared);
    close(MEMORY);
    double seconds;
    if (recv(STDIN_FILENO, &seconds, sizeof seconds, MSG_WAITALL) != sizeof seconds)
        return 0;
    if (status < 0 || examine(&specimen, seconds, &error) < 0)
        snprintf(study.failure, sizeof study.failure, "%.*s", (int)sizeof study.failure - 1,
                 error.text);
    return send(STDIN_FILENO, &study, sizeof study, MSG_NOSIGNAL) != sizeof study;
}
