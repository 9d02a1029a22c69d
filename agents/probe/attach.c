/* The probe's life in a process: from before main() to exit(), and across fork(). */
#include "agents/probe/hooks.h"
#include "agents/probe/kernel.h"
#include "agents/probe/launchers.h"
#include "agents/probe/probe.h"
#include "agents/wire/contact.h"
#include "agents/wire/launcher.h"
#include "agents/wire/ticks.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { FAREWELL_MS = 400 };

struct shared *probe_memory;
static int owner;   /* the process that the memory describes, or that failed to attach */
static bool forked; /* so its code may have been changed already */
static char contact[CONTACT_SIZE], own_path[PATH_MAX];

bool probe_path(const char *name, char *path, size_t size)
{
    const char *slash = strrchr(own_path, '/');
    return slash &&
           (size_t)snprintf(path, size, "%.*s/%s", (int)(slash - own_path), own_path, name) < size;
}

static struct shared *attach(void)
{
    /* Growing a file past this limit would kill the program with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof *probe_memory)
        return NULL;
    int memory = (int)syscall(SYS_memfd_create, "sounder", MFD_CLOEXEC);
    if (memory < 0)
        return NULL;
    struct shared *mapped = MAP_FAILED;
    if (ftruncate(memory, sizeof *mapped) == 0)
        mapped = mmap(NULL, sizeof *mapped, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (mapped != MAP_FAILED) {
        madvise(mapped, sizeof *mapped, MADV_DONTDUMP);
        mapped->version = SHARED_VERSION;
        mapped->started = ticks_now();
        mapped->parent = getppid();
        mapped->siblings = launcher_place().size;
        enum greeting greeting = probe_greet(contact, memory, mapped);
        if (greeting == GREETING_FAILED && /* an idle agent has just left */
            (contact_spool(contact) || getenv(STEP_VARIABLE)))
            greeting = probe_greet(contact, memory, mapped);
        if (greeting == GREETING_ANSWERED && !forked)
            probe_apply_patches(&mapped->entries);
        if (greeting != GREETING_FAILED) {
            mapped->started = ticks_now(); /* the wait for the agent is not the program's time */
        } else {
            munmap(mapped, sizeof *mapped);
            mapped = MAP_FAILED;
        }
    }
    close(memory);
    return mapped == MAP_FAILED ? NULL : mapped;
}

/* With only a spool folder, the first process makes the contact that its descendants inherit. */
static void make_contact(const char *folder)
{
    /* Bash has a setenv() of its own, which does not work before its main(). */
    int (*set)(const char *, const char *, int) = dlsym(RTLD_NEXT, "setenv");
    if (!contact_for_spool(folder, contact, sizeof contact) || !set ||
        set(CONTACT_VARIABLE, contact, 1) != 0)
        contact[0] = '\0';
}

static void find_contact(void)
{
    const char *given = getenv(CONTACT_VARIABLE), *folder = getenv(SPOOL_VARIABLE);
    bool opted_out = contact_opts_out(getenv(DISABLE_VARIABLE));
    if (given && !(opted_out && *given == *WATCH_MARK))
        snprintf(contact, sizeof contact, "%s", given);
    else if (folder && *folder && !opted_out && !forked)
        make_contact(folder);
}

/* Another library's constructor may call MPI before ours has run, and a forked child has not
 * attached, so this is decided on every use. */
struct shared *probe_shared(void)
{
    if (owner == getpid())
        return probe_memory;
    int saved = errno;
    owner = getpid();
    if (!contact[0])
        find_contact();
    Dl_info self;
    if (!own_path[0] && dladdr(&owner, &self))
        snprintf(own_path, sizeof own_path, "%s", self.dli_fname);
    probe_memory = NULL;
    probe_memory = contact[0] ? attach() : NULL;
    if (probe_memory && probe_memory->timer_period && owner == kernel_tid())
        probe_start_timer(probe_memory);
    if (probe_memory && probe_memory->lab.wanted) {
        probe_memory->lab.listening = probe_take_signal();
        if (!forked)
            probe_record_blocks();
    }
    errno = saved;
    return probe_memory;
}

static void forget_memory(void)
{
    int saved = errno;
    if (probe_memory)
        probe_disown_counts(&probe_memory->entries);
    errno = saved;
    forked = true;
    probe_memory = NULL;
}

/* glibc passes main()'s arguments to constructors. */
__attribute__((constructor)) static void probe_begin(int count, char **arguments)
{
    pthread_atfork(NULL, NULL, forget_memory);
    probe_shared();
    int saved = errno;
    if (contact[0])
        probe_pass_launcher(count, arguments, own_path);
    errno = saved;
}

__attribute__((destructor)) static void probe_end(void)
{
    if (!probe_memory || owner != getpid())
        return;
    int saved = errno, agent = probe_memory->agent;
    probe_memory->ended = ticks_now();
    if (probe_memory->awaited && agent && kill(agent, QUIET_SIGNAL) == 0)
        for (int i = 0; i < FAREWELL_MS && probe_memory->awaited && probe_memory->agent; i++)
            poll(NULL, 0, 1);
    errno = saved;
}

/* Shells and forked workers leave this way, which must not look like a kill. A rank that does has
 * not finished. */
static _Noreturn void leave_at_once(int status)
{
    if (probe_memory && probe_memory->phase == PHASE_PLAIN)
        probe_end();
    for (;;)
        syscall(SYS_exit_group, status);
}

HOOK(_exit, leave_at_once);
