#include "agents/wire/reach.h"

#include "agents/wire/launcher.h"
#include "base/alloc.h"
#include "base/vec.h"

#include <stdio.h>
#include <string.h>

/* A container or a network namespace has a loopback of its own, too. */
static const char *const STARTERS[] = {
    "ssh",        "rsh",      "oarsh",     "pdsh",    "clush",  "blaunch", "qrsh",
    "pbsdsh",     "aprun",    "pbs_tmrsh", "jsrun",   "flux",   "salloc",  "sbatch",
    "mpirun_rsh", "charmrun", "netns",     "nsenter", "docker", "podman",  NULL};
/* Whatever has one of these among its arguments is a launcher's remote shell. */
static const char *const DAEMONS[] = {"orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy",
                                      NULL};
static const char *const LAUNCHERS[] = {"mpirun", "mpiexec", "orterun", "prterun", "prun", NULL};
static const char *const HOST_OPTIONS[] = {"H",           "host",     "hosts", "hostfile",
                                           "machinefile", "rankfile", NULL};

static bool is_among(const char *word, const char *const *list)
{
    while (*list && strcmp(word, *list) != 0)
        list++;
    return *list;
}

static bool is_on_only_node(void)
{
    return launcher_number("SLURM_JOB_NUM_NODES") == 1 && getenv("SLURMD_NODENAME");
}

bool reach_of_job(void)
{
    static const char *const counts[] = {"SLURM_JOB_NUM_NODES", "SLURM_NNODES", "PBS_NUM_NODES",
                                         "NHOSTS"};
    bool several = false;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        several |= launcher_number(counts[i]) > 1;
    const char *lsf = getenv("LSB_MCPU_HOSTS"); /* pairs of a host and its CPUs */
    char *line = NULL, *first = NULL;
    several |= lsf && sscanf(lsf, "%*s %*s %c", &(char){0}) == 1;
    const char *name = getenv("PBS_NODEFILE");
    FILE *file = name ? fopen(name, "re") : NULL;
    for (size_t size = 0; file && !several && getline(&line, &size, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        first = first ? first : xstrdup(line);
        several = strcmp(first, line) != 0;
    }
    if (file)
        fclose(file);
    free(first);
    free(line);
    return several;
}

static bool is_this_node(const char *host)
{
    size_t length = strcspn(host, ":");
    return !strchr(host, ',') && length == strlen("localhost") &&
           strncmp(host, "localhost", length) == 0;
}

bool reach_of_command(const char *const *words)
{
    bool found = false, launcher = false, hosts_follow = false;
    for (size_t i = 0; words[i] && !found; i++) {
        char *copy = xstrdup(words[i]), *rest = copy;
        for (char *part; !found && (part = strsep(&rest, " \t\n;&|()\"'="));) {
            if (!*part)
                continue;
            char *name = basename(part);
            found = (hosts_follow && !is_this_node(part)) || is_among(name, STARTERS) ||
                    (i && is_among(name, DAEMONS)) ||
                    (strcmp(name, "srun") == 0 && !is_on_only_node());
            hosts_follow =
                launcher && *part == '-' && is_among(part + strspn(part, "-"), HOST_OPTIONS);
            name[strcspn(name, ".")] = '\0';
            launcher |= is_among(name, LAUNCHERS);
        }
        free(copy);
    }
    return found;
}

bool reach_of_process(int pid)
{
    char *path = xprintf("/proc/%d/cmdline", pid), *word = NULL;
    FILE *file = fopen(path, "re");
    VEC(char *) words = {0};
    for (size_t size = 0; file && getdelim(&word, &size, 0, file) > 0;)
        VEC_PUSH(words, xstrdup(word));
    VEC_PUSH(words, NULL);
    bool found = reach_of_command((const char *const *)words.items);
    VEC_EACH (each, words)
        free(*each);
    VEC_FREE(words);
    if (file)
        fclose(file);
    free(word);
    free(path);
    return found;
}
