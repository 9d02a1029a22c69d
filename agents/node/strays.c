#include "agents/node/strays.h"

#include "agents/node/files.h"
#include "agents/node/places.h"
#include "agents/node/process.h"
#include "agents/wire/contact.h"
#include "base/clock.h"

#include <errno.h>
#include <stdio.h>

/* Less CPU time than this is a process that is still loading, or one that does not matter. */
static const double WORKING = 0.05;

static bool has_variable(int pid, const char *name, const char *part)
{
    char path[64], *entry = NULL;
    size_t size = 0;
    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && getdelim(&entry, &size, 0, file) > 0)
        found = strncmp(entry, name, strlen(name)) == 0 && strstr(entry, part);
    free(entry);
    if (file)
        fclose(file);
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
    if (agent->manner.light && (has_variable(pid, DISABLE_VARIABLE "=", "1") ||
                                (has_variable(pid, CONTACT_VARIABLE, "") &&
                                 !has_variable(pid, CONTACT_VARIABLE "=" WATCH_MARK, ""))))
        tell_once(agent, NOTE_UNPROBED,
                  "A part of it was searched, or has opted out with " DISABLE_VARIABLE ".");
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
        : has_variable(pid, "LD_PRELOAD=", "libsounder-probe") &&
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
    bool forked = program && parent->program && strcmp(program, parent->program) == 0;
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

static void search_children(struct agent *agent, const struct table *known,
                            const struct process *parent)
{
    char path[96], *word = NULL;
    size_t size = 0;
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", parent->pid, parent->pid);
    FILE *file = fopen(path, "re");
    while (file && getdelim(&word, &size, ' ', file) > 0) {
        int pid = (int)strtol(word, NULL, 10);
        if (pid <= 0 || table_get(known, (uint64_t)pid))
            continue;
        notice_leaver(agent, pid);
        if (is_working(pid)) {
            char *program = program_of(pid);
            if (program || errno == EACCES) /* else it has just ended */
                tell(agent, pid, program, parent);
            free(program);
        }
    }
    free(word);
    if (file)
        fclose(file);
}

void strays_search(struct agent *agent)
{
    struct table known = {0};
    VEC_EACH (process, agent->processes)
        table_put(&known, (uint64_t)(*process)->pid, *process);
    VEC_EACH (entry, agent->processes) {
        struct process *process = *entry;
        if (process->ended || process->world)
            continue;
        search_children(agent, &known, process);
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
