#include "agents/node/process.h"

#include "agents/node/census.h"
#include "agents/node/instruments.h"
#include "agents/node/ledger.h"
#include "agents/node/places.h"
#include "agents/node/pool.h"
#include "agents/node/profile.h"
#include "agents/node/strays.h"
#include "agents/wire/contact.h"
#include "agents/wire/pauses.h"
#include "base/clock.h"
#include "base/hash.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/stat.h>

static const double PLAIN_LOOK = 0.03; /* seconds between looks at a process that is no rank */
static const double IDLE_HERTZ = 2;    /* of samples that nobody wants */
/* A light agent samples at this rate once a process is so many seconds old. */
static const double LIGHT_HERTZ = 20, LIGHT_FROM = 0.5;
static const double AWAITED_FROM = 0.5; /* seconds of life */
enum { ENDED_RANKS = 64 };              /* of earlier steps, kept for the closing experiments */

char *program_of(int pid)
{
    char link[64], path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    ssize_t length = readlink(link, path, sizeof path);
    return length > 0 ? xprintf("%.*s", (int)length, path) : NULL;
}

/* Returns -1 with errno EAGAIN if nothing has come yet. */
static int receive_descriptor(int connection)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){(char[1]){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (recvmsg(connection, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
        return -1;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    int descriptor = -1;
    if (header && header->cmsg_type == SCM_RIGHTS)
        memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    errno = EPROTO;
    return descriptor;
}

static struct shared *map_shared(int memory)
{
    struct stat status;
    struct shared *shared = MAP_FAILED;
    if (fstat(memory, &status) == 0 && status.st_size == sizeof *shared)
        shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (shared == MAP_FAILED)
        return NULL;
    if (shared->version == SHARED_VERSION)
        return shared;
    munmap(shared, sizeof *shared);
    return NULL;
}

static void set_rate(struct process *process, double hertz)
{
    hertz = process->settled ? LIGHT_HERTZ : hertz;
    hertz =
        process->shared->paused & PAUSE_BY_OPTION ? IDLE_HERTZ : fmax(hertz, process->least_hertz);
    sampler_set_rate(process->sampler, hertz);
    if (sampler_problem(process->sampler))
        process->shared->timer_period = (uint32_t)(0.97e9 / hertz); /* off round loop times */
}

void process_hasten(const struct agent *agent, struct process *process, double hertz)
{
    process->least_hertz = hertz;
    set_rate(process, process->world ? agent->hertz : CENSUS_HERTZ);
}

void processes_set_rate(struct agent *agent, double hertz)
{
    if (hertz == agent->hertz)
        return;
    agent->hertz = hertz;
    agent->fast_until = hertz > CENSUS_HERTZ ? UINT64_MAX : ticks_now();
    if (hertz > CENSUS_HERTZ) {
        agent->fast_from = ticks_now();
        agent->fast_hertz = hertz;
    }
    VEC_EACH (process, agent->processes)
        if ((*process)->world && !(*process)->ended)
            set_rate(*process, hertz);
}

static void keep_bounds(const struct agent *agent, struct process *process)
{
    double now = clock_now() + agent->timebase.offset;
    bool outside = now < agent->start || now >= agent->stop;
    if (outside == ((process->shared->paused & PAUSE_BY_OPTION) != 0))
        return;
    pause_set(process->shared, PAUSE_BY_OPTION, outside);
    set_rate(process, process->world ? agent->hertz : CENSUS_HERTZ);
}

/* The moment of a death that left no mark lies between two looks. Once the command has ended, the
 * second may come only after the lab's experiments. */
static void end_process(struct agent *agent, struct process *process)
{
    profile_drain(agent, process);
    process->exited = process->shared->ended != 0;
    process->ended = process->exited ? process->shared->ended
                     : agent->closing
                         ? timebase_ticks(&agent->timebase, fmax(process->looked, agent->closed))
                         : ticks_now();
    process->usage = sampler_usage(process->sampler);
    INSTRUMENTS_CALL(end, agent, process);
    census_libraries(agent, process);
    sampler_destroy(process->sampler);
    space_destroy(process->space);
    process->sampler = NULL;
    process->space = NULL;
}

bool process_greet(struct agent *agent, int connection)
{
    int pid = contact_peer(connection);
    int memory = pid > 0 ? receive_descriptor(connection) : -1;
    if (memory < 0)
        return pid <= 0 || errno != EAGAIN;
    struct shared *shared = map_shared(memory);
    if (!shared) {
        close(memory);
        return true;
    }
    bool is_root = true;
    VEC_EACH (earlier, agent->processes) {
        if ((*earlier)->pid == pid && !(*earlier)->ended) { /* it has called exec */
            end_process(agent, *earlier);
            (*earlier)->exited |= !(*earlier)->world;
        }
        is_root &= (*earlier)->pid != shared->parent;
    }
    shared->awaited = agent->mortal && is_root;

    struct process *process = xcalloc(1, sizeof *process);
    *process = (struct process){.id = ++agent->process_count,
                                .pid = pid,
                                .memory = memory,
                                .program = program_of(pid),
                                .shared = shared,
                                .ring.shared = shared,
                                .sampler = sampler_create(pid, CENSUS_HERTZ),
                                .space = space_create(agent->objects, pid),
                                .greeted = clock_now(),
                                .looked = clock_now()};
    VEC_PUSH(agent->processes, process);
    set_rate(process, CENSUS_HERTZ);
    keep_bounds(agent, process);
    if (sampler_problem(process->sampler))
        tell_once(agent, NOTE_SAMPLING, sampler_problem(process->sampler));
    int32_t self = getpid();
    shared->agent = self;
    INSTRUMENTS_CALL(begin, agent, process);
    send(connection, &self, sizeof self, MSG_DONTWAIT | MSG_NOSIGNAL);
    return true;
}

struct process *process_of_rank(const struct agent *agent, uint64_t world, int64_t rank)
{
    return table_get(&agent->ranks, hash_add(world, (uint64_t)rank));
}

static void notice_rank(struct agent *agent, struct process *process)
{
    const struct shared *shared = process->shared;
    if (process->world || shared->phase < PHASE_RANK)
        return;
    process->world = shared->world;
    process->rank = shared->rank;
    pool_admit(agent, process);
    table_put(&agent->ranks, hash_add(process->world, (uint64_t)process->rank), process);
    if (!process->ended)
        set_rate(process, agent->hertz);
    census_announce(agent, process);
}

static void mature(const struct agent *agent, struct process *process, double now)
{
    if (agent->mortal && (process->world || now > process->greeted + AWAITED_FROM))
        process->shared->awaited = true;
    if (agent->manner.light && !process->settled && now > process->greeted + LIGHT_FROM) {
        process->settled = true;
        set_rate(process, LIGHT_HERTZ);
    }
}

void processes_watch(struct agent *agent, bool look)
{
    double now = clock_now();
    VEC_EACH (entry, agent->processes) {
        struct process *process = *entry;
        notice_rank(agent, process);
        if (process->ended)
            continue;
        profile_drain(agent, process);
        keep_bounds(agent, process);
        mature(agent, process, now);
        if (process->shared->ended && process->shared->awaited) {
            profile_look(agent, process);
            end_process(agent, process);
            continue;
        }
        if (!agent->closing && (!look || (!process->world && now < process->looked + PLAIN_LOOK)))
            continue;
        if (!profile_look(agent, process)) {
            end_process(agent, process);
            strays_confirm(agent, process);
            continue;
        }
        process->looked = now;
        process->usage = sampler_usage(process->sampler);
        INSTRUMENTS_CALL(look, agent, process);
    }
}

static void destroy(struct agent *agent, struct process *process)
{
    uint64_t key = hash_add(process->world, (uint64_t)process->rank);
    if (table_get(&agent->ranks, key) == process)
        table_put(&agent->ranks, key, NULL);
    agent->examined += process->ring.examined;
    VEC_EACH (site, process->sites) {
        table_free_values(&site->tallies);
        call_sample_free(&site->sample);
    }
    VEC_FREE(process->sites);
    VEC_FREE(process->sent_counts);
    VEC_FREE(process->history);
    INSTRUMENTS_CALL(release, process);
    ledger_free(process);
    table_free_values(&process->meters);
    table_free(&process->meter_objects);
    ring_release(&process->ring);
    munmap(process->shared, sizeof *process->shared);
    close(process->memory);
    free(process->program);
    free(process->successor);
    free(process);
}

/* An ended rank stays for the experiments that its last calls may still call for, until the ranks
 * of later steps have crowded it out. */
void processes_retire(struct agent *agent)
{
    uint64_t latest_world = 0;
    size_t earlier_ranks = 0, kept = 0;
    VEC_EACH (process, agent->processes)
        latest_world = (*process)->world ? (*process)->world : latest_world;
    VEC_EACH (process, agent->processes)
        earlier_ranks +=
            (*process)->world && (*process)->ended && (*process)->world != latest_world;

    VEC_EACH (entry, agent->processes) {
        struct process *process = *entry;
        if (process->ended && !process->retired)
            census_report(agent, process);
        bool crowded = earlier_ranks > ENDED_RANKS && process->world != latest_world &&
                       timebase_time(&agent->timebase, process->ended) < clock_now() - 10;
        if (process->ended && !process->shared->awaited && (!process->world || crowded)) {
            earlier_ranks -= process->world != 0;
            destroy(agent, process);
        } else {
            agent->processes.items[kept++] = process;
        }
    }
    agent->processes.count = kept;
}

void processes_abandon(struct agent *agent)
{
    VEC_EACH (process, agent->processes) {
        (*process)->shared->agent = 0;
        (*process)->shared->timer_period = 0;
    }
}
