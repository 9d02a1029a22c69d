/* sounder-agent: the first probe on a node starts it, and it lives as long as the engine
 * listens. */
#include "agents/node/serve.h"
#include "agents/wire/contact.h"
#include "agents/wire/shared.h"
#include "base/process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/signalfd.h>

/* It must hold nothing of the process that started it: a pipe that stays open would hang whoever
 * reads the program's output, and the binding of one rank would make the agent that rank's
 * burden. */
static int detach(void)
{
    process_close_from(AGENT_LISTENER + 1);
    int null = open("/dev/null", O_RDWR);
    for (int i = 0; i < AGENT_LISTENER; i++)
        if (null < 0 || dup2(null, i) < 0)
            return -1;
    if (null > AGENT_LISTENER)
        close(null);
    cpu_set_t everywhere;
    memset(&everywhere, 0xff, sizeof everywhere);
    sched_setaffinity(0, sizeof everywhere, &everywhere);
    process_allow_files();
    return chdir("/");
}

int main(void)
{
    const char *contact = getenv(CONTACT_VARIABLE);
    int listening = 0;
    if (!contact ||
        getsockopt(AGENT_LISTENER, SOL_SOCKET, SO_ACCEPTCONN, &listening,
                   &(socklen_t){sizeof listening}) != 0 ||
        !listening) {
        fputs("sounder-agent is started by `sounder search`, not by hand\n", stderr);
        return 2;
    }
    if (detach() != 0)
        return 1;
    /* A batch system sends the job's signals to all its processes, and the agent must outlast
     * them. */
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, QUIET_SIGNAL);
    sigaddset(&signals, SIGTERM);
    serve(AGENT_LISTENER, signalfd(-1, &signals, SFD_CLOEXEC), contact);
    return 0;
}
