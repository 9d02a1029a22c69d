/* Starts a lab for each loop that the engine names, and passes its result on. */
#include "agents/node/files.h"
#include "agents/node/instruments.h"
#include "agents/node/ledger.h"
#include "agents/node/process.h"
#include "agents/wire/study.h"

#include <dirent.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

static const double GRACE = 0.1; /* seconds, before a lab that is late is ended */

struct lab {
    struct study study;
    int pid, link;
};

/* The agent's state is a table of the labs by experiment, from the time that they are wanted. */
static void begin(struct agent *agent, struct process *process)
{
    process->shared->lab.wanted = agent->states[INSTRUMENT_lab] != NULL;
}

static bool excuse(struct agent *agent, struct process *process, const struct sighting *sighting)
{
    (void)agent;
    const struct shared_lab *lab = &process->shared->lab;
    return sighting->sample->blocked && lab->held_from && sighting->ticks >= lab->held_from &&
           sighting->ticks <= lab->held_until;
}

/* The copies of a loop meet no page faults, so they cannot explain that part of its time. */
static void sample(struct agent *agent, struct process *process, const struct sighting *sighting)
{
    if (agent->states[INSTRUMENT_lab] && sighting->sample->faulting)
        ledger_add(process, sighting->path, "faulting_time", sighting->sample->weight);
}

static bool is_rdma_device(const char *text)
{
    return strstr(text, "/dev/infiniband/") || strstr(text, "/dev/hfi1") ||
           strstr(text, "/dev/cxi");
}

/* A network card may be writing into the memory that would be fetched. */
static bool uses_rdma(int pid)
{
    char *mappings = file_text("/proc/%d/maps", pid), path[64];
    bool found = is_rdma_device(mappings);
    free(mappings);
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && !found && (entry = readdir(folder));) {
        char target[256] = "";
        found = readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 &&
                is_rdma_device(target);
    }
    if (folder)
        closedir(folder);
    return found;
}

static bool spawn(struct lab *lab, const struct process *process)
{
    char *own = program_of(getpid()), pid[16];
    char *path = own ? xprintf("%.*s/sounder-lab", (int)(strrchr(own, '/') - own), own) : NULL;
    int ends[2];
    snprintf(pid, sizeof pid, "%d", process->pid);
    bool started = path && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    if (started) {
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&actions, process->memory, 3);
        started = posix_spawn(&lab->pid, path, &actions, NULL, (char *[]){"sounder-lab", pid, NULL},
                              environ) == 0;
        posix_spawn_file_actions_destroy(&actions);
        close(ends[1]);
        lab->link = ends[0];
        setsockopt(lab->link, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){1, 0},
                   sizeof(struct timeval));
    }
    free(own);
    free(path);
    return started &&
           send(lab->link, &lab->study, sizeof lab->study, MSG_NOSIGNAL) == sizeof lab->study;
}

static void fail(struct lab *lab, const char *reason)
{
    snprintf(lab->study.failure, sizeof lab->study.failure, "%s", reason);
}

static void capture(struct agent *agent, const void *task)
{
    struct lab *lab = xcalloc(1, sizeof *lab);
    memcpy(&lab->study, task, sizeof lab->study);
    lab->link = -1;
    table_put(agent->states[INSTRUMENT_lab], lab->study.experiment, lab);
    const struct process *process = NULL;
    VEC_EACH (each, agent->processes)
        process = (*each)->id == lab->study.process && !(*each)->ended ? *each : process;
    if (!process)
        fail(lab, "the program did not come back to it");
    else if (uses_rdma(process->pid))
        fail(lab,
             "the experiments were skipped under RDMA; get them on one node with `OMPI_MCA_pml=ob1 "
             "OMPI_MCA_btl=self,vader UCX_TLS=self,sm FI_PROVIDER=tcp sounder search --strategy "
             "loops -- ...`");
    else if (!spawn(lab, process))
        fail(lab, "sounder-lab could not be started");
}

/* The program has ended, so the agent has nothing else to do meanwhile. */
static void examine(struct agent *agent, struct lab *lab, double seconds)
{
    double patience = seconds + GRACE;
    struct timeval limit = {(time_t)patience,
                            (suseconds_t)(1e6 * (patience - (double)(time_t)patience))};
    struct study *result = xcalloc(1, sizeof *result);
    if (!*lab->study.failure) {
        setsockopt(lab->link, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
        if (send(lab->link, &seconds, sizeof seconds, MSG_NOSIGNAL) == sizeof seconds &&
            recv(lab->link, result, sizeof *result, MSG_WAITALL) == sizeof *result)
            lab->study = *result;
        else
            fail(lab, "the lab did not finish in time; give it more with --lab");
    }
    free(result);
    if (lab->pid && kill(lab->pid, SIGKILL) == 0)
        waitpid(lab->pid, NULL, 0);
    if (lab->link >= 0)
        close(lab->link);
    lab->pid = 0;
    lab->link = -1;
    wire_put_request(
        &agent->link,
        &(struct wire_request){"lab", {(const uint8_t *)&lab->study, sizeof lab->study, false}});
}

static bool request(struct agent *agent, struct reader body)
{
    if (!agent->states[INSTRUMENT_lab])
        agent->states[INSTRUMENT_lab] = xcalloc(1, sizeof(struct table));
    uint64_t kind = reader_uint(&body);
    if (kind == LAB_CAPTURE && body.size == sizeof(struct study)) {
        capture(agent, body.data);
        return true;
    }
    struct lab *lab =
        kind == LAB_EXAMINE ? table_get(agent->states[INSTRUMENT_lab], reader_uint(&body)) : NULL;
    if (lab)
        examine(agent, lab, reader_real(&body));
    return lab || kind == LAB_PREPARE;
}

const struct instrument instrument_lab = {
    .begin = begin, .excuse = excuse, .sample = sample, .request = request};
