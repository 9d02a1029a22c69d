#include "engine/launch_environment.h"

#include "agents/wire/contact.h"
#include "base/alloc.h"

#include <stdbool.h>
#include <string.h>

static bool has_value(const char *name, const char *value)
{
    const char *actual = getenv(name);
    return actual && strcmp(actual, value) == 0;
}

static void set_and_free(const char *name, char *value)
{
    setenv(name, value, 1);
    free(value);
}

/* LD_PRELOAD splits at spaces, but the search path does not. */
static bool needs_search_path(const char *folder)
{
    return strchr(folder, ' ');
}

static char *probe_entry(const char *folder)
{
    return needs_search_path(folder) ? xstrdup(PROBE_FILE) : xprintf("%s/" PROBE_FILE, folder);
}

/* Our probe, then the user's libraries without the probe of a Sounder around us. */
static char *preload_list(const char *folder)
{
    char *list = probe_entry(folder), *theirs = xstrdup(getenv("LD_PRELOAD")), *rest = theirs;
    for (const char *entry; (entry = strsep(&rest, " :"));)
        if (*entry && strcmp(basename(entry), PROBE_FILE) != 0)
            xappend(&list, ":%s", entry);
    free(theirs);
    return list;
}

static bool is_one_shell_word(const char *text)
{
    return !strpbrk(text, " \t\n!\"#$&'()*;<>?[\\]`{|}");
}

/* The command that starts Open MPI's daemon, without what a Sounder around us has put before it. */
static const char *users_launch_agent(const char *variable, const char *daemon)
{
    const char *agent = getenv(variable);
    const char *probe = agent ? strstr(agent, PROBE_FILE) : NULL;
    if (probe && (agent = strchr(probe, ' ')))
        agent++;
    return agent && *agent ? agent : daemon;
}

/* The assignments for env(1) on another node, or NULL if they might not survive the way there: ssh
 * passes them through a shell, inside double quotes too, and PBS and LSF pass them through none. */
static char *remote_assignments(const char *folder, const char *preload)
{
    if (!needs_search_path(folder) && is_one_shell_word(preload))
        return xprintf("LD_PRELOAD=%s", preload);
    if (strpbrk(folder, "\n!\"$'\\`") || getenv("PBS_JOBID") || getenv("LSB_JOBID"))
        return NULL;
    return xprintf("LD_LIBRARY_PATH='%s'${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} LD_PRELOAD=%s",
                   folder, is_one_shell_word(preload) ? preload : PROBE_FILE);
}

/* Over ssh, ranks get their daemon's environment and mpirun's variables that start with OMPI_; srun
 * forwards everything by itself. Open MPI's own means are closed to us: it aborts a job that mixes
 * mca_base_env_list with -x, even a tune file's, and a script hides which of them the user
 * takes. */
size_t launch_agents(const char *assignments, char *variables[LAUNCH_AGENTS])
{
    static const struct {
        const char *launcher, *agent, *daemon;
    } versions[] = {{"OMPI_MCA_plm", "OMPI_MCA_orte_launch_agent", "orted"},
                    {"PRTE_MCA_plm", "PRTE_MCA_prte_launch_agent", "prted"}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (!getenv("SLURM_JOB_ID") || has_value(versions[i].launcher, "rsh") ||
            has_value(versions[i].launcher, "ssh"))
            variables[count++] = xprintf("%s=env %s %s", versions[i].agent, assignments,
                                         users_launch_agent(versions[i].agent, versions[i].daemon));
    return count;
}

static void forward_through_open_mpi(const char *folder, const char *preload)
{
    char *assignments = remote_assignments(folder, preload), *variables[LAUNCH_AGENTS];
    for (size_t i = 0, count = assignments ? launch_agents(assignments, variables) : 0; i < count;
         i++)
        putenv(variables[i]);
    free(assignments);
}

void launch_set_environment(const char *folder, const char *contact)
{
    char *preload = preload_list(folder);
    setenv(CONTACT_VARIABLE, contact, 1);
    forward_through_open_mpi(folder, preload);
    set_and_free("LD_PRELOAD", preload);
    if (needs_search_path(folder)) {
        const char *path = getenv("LD_LIBRARY_PATH");
        set_and_free("LD_LIBRARY_PATH",
                     path && *path ? xprintf("%s:%s", folder, path) : xstrdup(folder));
    }
}
