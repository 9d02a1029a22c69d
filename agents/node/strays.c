#include "agents/node/strays.h"

#include "agents/node/files.h"
#include "agents/node/places.h"
#include "agents/node/process.h"
#include "agents/wire/contact.h"
#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>

/* Less CPU time than this is a process that is still loading, or one that does not matter. */
static const double WORKING = 0.05;

typedef VEC(int) pid_list;

/* The caller frees the value. */
static char *variable_of(int pid, const char *name)
{
    char path[64], *entry = NULL, *value = NULL;
    size_t size = 0, length = strlen(name);
    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    FILE *file = fopen(path, "re");
    while (file && !value && getdelim(&entry, &size, 0, file) > 0)
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            value = xstrdup(entry + length + 1);
    free(entry);
    if (file)
        fclose(file);
    return value;
}

static bool has_variable(int pid, const char *name, const char *part)
{
    char *value = variable_of(pid, name);
    bool found = value && strstr(value, part);
    free(value);
    return found;
}

/* Loading a large program can take long. */
static bool will_greet(int pid)
{
    char *mappings = file_text("/proc/%d/maps", pid);
    bool loaded = strstr(mappings, "libsounder-probe") && has_variable(pid, CONTACT_VARIABLE, "");
    free(mappings);
    return loaded;
}

/* A job that is watched has no idle time where it has only left the watch. */
static void notice_leaver(struct agent *agent, int pid)
{
    if (!agent->manner.light)
        return;
    char *disabled = variable_of(pid, DISABLE_VARIABLE),
         *contact = variable_of(pid, CONTACT_VARIABLE);
    if (contact_opts_out(disabled) || (contact && strcmp(contact, agent->contact) != 0))
        tell_once(agent, NOTE_UNPROBED,
                  "A part of it was measured apart, or has opted out with " DISABLE_VARIABLE ".");
    free(disabled);
    free(contact);
}

static bool is_working(int pid)
{
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 && clock_seconds(clock) >= WORKING;
}

static char *note_on(int pid, const char *program, bool forked)
{
    const char *why =
        forked
            ? "it was forked, and a forked process is measured only once it calls exec or MPI_Init"
        : !program ? "it runs under another identity, as a setuid program does; run a plain copy"
        : has_variable(pid, "LD_PRELOAD", "libsounder-probe") &&
                has_variable(pid, CONTACT_VARIABLE, "")
            ? "it does not load preloaded libraries, as a static or setuid program does not; link "
              "it "
              "dynamically"
            : "it was started without the probe; let LD_PRELOAD and " CONTACT_VARIABLE
              " through to it";
    return xprintf("%s was not measured: %s.", program ? basename(program) : "A process", why);
}

static void tell(struct agent *agent, int pid, const char *program, const struct process *parent)
{
    bool forked = program && parent && parent->program && strcmp(program, parent->program) == 0;
    if (!forked && will_greet(pid))
        return;
    char *text = note_on(pid, program, forked);
    tell_once(agent, forked ? NOTE_FORKED : NOTE_UNPROBED, text);
    free(text);
}

void strays_confirm(struct agent *agent, const struct process *process)
{
    if (process->successor && process->usage.cpu_seconds >= WORKING)
        tell_once(agent, NOTE_UNPROBED, process->successor);
}

/* The kernel lists a child under the thread that has started it. */
static pid_list children_of(int pid)
{
    pid_list children = {0};
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    for (struct dirent *thread; threads && (thread = readdir(threads));) {
        if (*thread->d_name == '.')
            continue;
        char *list = file_text("%s/%s/children", path, thread->d_name), *rest = list;
        for (int child; (child = (int)strtol(rest, &rest, 10)) > 0;)
            VEC_PUSH(children, child);
        free(list);
    }
    if (threads)
        closedir(threads);
    return children;
}

static void examine(struct agent *agent, int pid, const struct process *parent)
{
    char *program = program_of(pid);
    if (program || errno == EACCES) /* else it has just ended */
        tell(agent, pid, program, parent);
    free(program);
}

static void search_below(struct agent *agent, const struct table *known,
                         const struct process *ancestor)
{
    pid_list found = children_of(ancestor->pid);
    for (size_t i = 0; i < found.count; i++) {
        int pid = found.items[i];
        if (table_get(known, (uint64_t)pid))
            continue;
        notice_leaver(agent, pid);
        if (is_working(pid))
            examine(agent, pid, ancestor);
        pid_list next = agent->manner.light ? children_of(pid) : (pid_list){0};
        VEC_EACH (child, next)
            VEC_PUSH(found, *child);
        VEC_FREE(next);
    }
    VEC_FREE(found);
}

/* The agent is an orphan too, so the job's orphans have come to its parent. */
static void search_orphans(struct agent *agent, const struct table *known)
{
    pid_list orphans = children_of(getppid());
    VEC_EACH (pid, orphans)
        if (!table_get(known, (uint64_t)*pid) && is_working(*pid) &&
            has_variable(*pid, CONTACT_VARIABLE, agent->contact) &&
            has_variable(*pid, "LD_PRELOAD", "libsounder-probe"))
            examine(agent, *pid, NULL);
    VEC_FREE(orphans);
}

void strays_search(struct agent *agent)
{
    struct table known = {0};
    VEC_EACH (process, agent->processes)
        table_put(&known, (uint64_t)(*process)->pid, *process);
    if (agent->spooling)
        search_orphans(agent, &known);
    VEC_EACH (entry, agent->processes) {
        struct process *process = *entry;
        if (process->ended || process->world)
            continue;
        search_below(agent, &known, process);
        char *program = program_of(process->pid);
        /* It has called exec. If the new program has the probe, it greets within moments. */
        bool replaced = program && process->program &&
                        strncmp(program, process->program, strlen(process->program)) != 0;
        if (replaced)
            notice_leaver(agent, process->pid);
        replaced = replaced && !will_greet(process->pid);
        if (program && !replaced) {
            free(process->successor);
            process->successor = NULL;
        }
        if (replaced)
            strays_confirm(agent, process);
        if (replaced && !process->successor)
            process->successor = note_on(process->pid, program, false);
        free(program);
    }
    table_free(&known);
}
