#include "agents/wire/job.h"

#include "agents/wire/launcher.h"
#include "base/alloc.h"
#include "base/process.h"
#include "base/secrets.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const double MEGABYTE = 1 << 20; /* as Slurm counts it */

static const char *first_of(const char *name, const char *other)
{
    const char *value = getenv(name);
    value = (value && *value) || !other ? value : getenv(other);
    return value && *value ? value : NULL;
}

struct size {
    uint64_t cpus, nodes, fewest;
};

/* Of a list such as "72(x2),36". */
static struct size count_cpus(const char *list)
{
    struct size size = {0, 0, 1};
    for (char *end; list && *list; list = end + strspn(end, "),")) {
        uint64_t each = strtoul(list, &end, 10), times = 1;
        if (end == list || !each)
            return (struct size){0, 0, 1};
        if (strncmp(end, "(x", 2) == 0)
            times = strtoul(end + 2, &end, 10);
        size.fewest = !size.nodes || each < size.fewest ? each : size.fewest;
        size.cpus += each * times;
        size.nodes += times;
    }
    return size;
}

/* A task of an array goes by the name that squeue shows. */
static const char *job_id(void)
{
    static char name[64];
    const char *array = first_of("SLURM_ARRAY_JOB_ID", NULL),
               *task = first_of("SLURM_ARRAY_TASK_ID", NULL);
    if (!array || !task)
        return process_job();
    snprintf(name, sizeof name, "%s_%s", array, task);
    return name;
}

/* Which variable is set depends on how the job has asked for them. */
static bool has_gpus(void)
{
    static const char *const lists[] = {"SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "SLURM_GPUS_PER_NODE",
                                        "SLURM_GPUS_PER_TASK"};
    const char *wanted = first_of("SLURM_GPUS", NULL);
    bool found = launcher_number("SLURM_GPUS_ON_NODE") > 0 || (wanted && strcmp(wanted, "0") != 0);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        found |= first_of(lists[i], NULL) != NULL;
    return found;
}

struct wire_job job_from_environment(void)
{
    static struct arena texts;
    arena_reset(&texts);
    const char *end = first_of("SLURM_JOB_END_TIME", NULL);
    long per_node = launcher_number("SLURM_MEM_PER_NODE");
    struct size size = count_cpus(getenv("SLURM_JOB_CPUS_PER_NODE"));
    return (struct wire_job){
        .cluster = first_of("SLURM_CLUSTER_NAME", NULL),
        .id = job_id(),
        .name = secrets_mask(&texts, first_of("SLURM_JOB_NAME", "PBS_JOBNAME")),
        .account = first_of("SLURM_JOB_ACCOUNT", NULL),
        .partition = first_of("SLURM_JOB_PARTITION", "PBS_QUEUE"),
        .gpus = has_gpus(),
        .memory = MEGABYTE *
                  fmax((double)(per_node > 0 ? per_node : launcher_number("SLURM_MEM_PER_CPU")), 0),
        .per_cpu = per_node > 0 ? 0 : size.fewest,
        .cpus = size.cpus,
        .nodes = size.nodes,
        .deadline = end ? strtod(end, NULL) : 0,
        .script = !first_of("SLURM_STEP_ID", NULL)};
}
