#include "agents/probe/launchers.h"

#include "agents/probe/probe.h"
#include "agents/wire/contact.h"
#include "agents/wire/launcher.h"
#include "agents/wire/ticks.h"

#include <errno.h>
#include <fcntl.h>

#define PRELOAD "LD_PRELOAD="
#define SEARCH_PATH "LD_LIBRARY_PATH="

enum { MOST_ANCESTORS = 32 };

/* The options of srun whose value may be the next word. */
static const char SRUN_LETTERS[] = "ABCDFGJLMNSTWbcdeimnopqrtwx";
static const char SRUN_OPTIONS[] =
    " accel-bind account acctg-freq bb bbf bcast-exclude begin chdir cluster-constraint clusters"
    " comment constraint container container-id core-spec cores-per-socket cpu-bind cpu_bind"
    " cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot dependency distribution epilog error"
    " exclude extra extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket"
    " gpus-per-task gres gres-flags het-group hint input job-name jobid licenses mail-type"
    " mail-user mcs-label mem mem-bind mem_bind mem-per-cpu mem-per-gpu mincpus mpi msg-timeout"
    " network nodefile nodelist nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node"
    " ntasks-per-socket open-mode output partition power prefer priority profile prolog qos"
    " relative reservation signal slurmd-debug sockets-per-node switches task-epilog task-prolog"
    " tasks-per-node thread-spec threads threads-per-core time time-min tmp tres-bind"
    " tres-per-task uid wait wckey ";

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Keeps the entry if it is of the place. Returns whether it marks one of Hydra's ranks. */
static bool take_variable(struct slurm_place *place, const char *entry)
{
    if (starts_with(entry, NODE_VARIABLE "="))
        snprintf(place->node, sizeof place->node, "%s", entry);
    if (starts_with(entry, STEP_VARIABLE "="))
        snprintf(place->step, sizeof place->step, "%s", entry);
    return starts_with(entry, HYDRA_VARIABLE "=");
}

static int open_proc(int pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

static bool take_variables_of(struct slurm_place *place, int pid)
{
    int file = open_proc(pid, "environ");
    char block[2048], entry[SLURM_VARIABLE_SIZE];
    size_t length = 0;
    bool in_rank = false;
    for (long size; file >= 0 && (size = syscall(SYS_read, file, block, sizeof block)) > 0;) {
        for (long i = 0; i < size; i++) {
            entry[length] = block[i];
            in_rank |= !block[i] && take_variable(place, entry);
            length = block[i] ? length + (length < sizeof entry - 1) : 0;
        }
    }
    if (file >= 0)
        syscall(SYS_close, file);
    return in_rank;
}

static int parent_of(int pid)
{
    char status[256] = "";
    int file = open_proc(pid, "stat");
    if (file >= 0) {
        syscall(SYS_read, file, status, sizeof status - 1);
        syscall(SYS_close, file);
    }
    const char *end = strrchr(status, ')'); /* the state follows, and then the parent */
    return end && strlen(end) > strlen(") S ") ? (int)strtol(end + strlen(") S "), NULL, 10) : 0;
}

void probe_find_slurm_place(struct slurm_place *place)
{
    *place = (struct slurm_place){0};
    bool in_rank = false;
    for (char **entry = environ; entry && *entry; entry++)
        in_rank |= take_variable(place, *entry);
    if (!in_rank || !*place->node)
        return;
    for (int i = 0, pid = getppid(); in_rank && i < MOST_ANCESTORS; i++, pid = parent_of(pid)) {
        *place = (struct slurm_place){0};
        in_rank = take_variables_of(place, pid);
    }
}

/* LD_PRELOAD splits at spaces and colons, so such a probe is found through the search path. */
static const char *preload_name(const char *path)
{
    return strpbrk(path, " :") ? strrchr(path, '/') + 1 : path;
}

/* `mpirun -x LD_PRELOAD=...` would replace the probe in the ranks, so the probe joins that list. */
static void pass_mpirun(int count, char **arguments, const char *path)
{
    for (int i = 2; i < count; i++) {
        char *joined;
        if ((strcmp(arguments[i - 1], "-x") == 0 || strcmp(arguments[i - 1], "--x") == 0) &&
            starts_with(arguments[i], PRELOAD) && !strstr(arguments[i], strrchr(path, '/') + 1) &&
            asprintf(&joined, PRELOAD "%s:%s", preload_name(path), arguments[i] + strlen(PRELOAD)) >
                0)
            arguments[i] = joined;
    }
    char launch[32];
    snprintf(launch, sizeof launch, "%llx", (unsigned long long)ticks_now());
    setenv(LAUNCH_VARIABLE, launch, 1);
}

/* What a list for srun's --export gives the variable of that "NAME=", or NULL. */
static const char *exported(const char *list, const char *name, int *length)
{
    const char *value = NULL;
    size_t stem = strlen(name) - 1;
    for (const char *word = list; *word; word += *word == ',') {
        size_t size = strcspn(word, ",");
        if (starts_with(word, name)) {
            value = word + stem + 1;
            *length = (int)(size - stem - 1);
        } else if ((size == stem && strncmp(word, name, stem) == 0) ||
                   (size == strlen("ALL") && strncasecmp(word, "ALL", size) == 0 && !value)) {
            char variable[32];
            snprintf(variable, sizeof variable, "%.*s", (int)stem, name);
            value = getenv(variable);
            *length = value ? (int)strlen(value) : 0;
        }
        word += size;
    }
    return value;
}

/* With ALL, some releases of Slurm let srun's own variable win over the list. If only the probe has
 * set it, it must not hide the user's libraries. */
static void join_preload(const char *libraries, int length, const char *path)
{
    const char *own = getenv("LD_PRELOAD");
    char *joined;
    if (!own || strcmp(own, preload_name(path)) != 0 ||
        asprintf(&joined, "%s:%.*s", own, length, libraries) < 0)
        return;
    setenv("LD_PRELOAD", joined, 1);
    free(joined);
}

/* The list with the probe and its contact, after `prefix` characters that are kept; or NULL if it
 * needs no change. Of a variable that is named twice, the later value counts. */
static char *widen_export(const char *word, size_t prefix, const char *path)
{
    const char *list = strcasecmp(word + prefix, "NONE") == 0 ? "" : word + prefix;
    const char *name = strrchr(path, '/') + 1;
    int length = 0, searched = 0;
    const char *theirs = exported(list, PRELOAD, &length);
    bool probed = theirs && memmem(theirs, (size_t)length, name, strlen(name));
    if (strchr(path, ',') || (probed && exported(list, CONTACT_VARIABLE "=", &(int){0})))
        return NULL;
    if (length && !probed)
        join_preload(theirs, length, path);
    const char *folders = exported(list, SEARCH_PATH, &searched);
    char *wider = NULL;
    size_t size;
    FILE *out = open_memstream(&wider, &size);
    if (!out)
        return NULL;
    fprintf(out, "%.*s%s%s" CONTACT_VARIABLE, (int)prefix, word, list, *list ? "," : "");
    if (!probed)
        fprintf(out, "," PRELOAD "%s%s%.*s", preload_name(path), length ? ":" : "", length,
                theirs ? theirs : "");
    if (preload_name(path) != path)
        fprintf(out, "," SEARCH_PATH "%.*s%s%.*s", (int)(name - 1 - path), path,
                searched ? ":" : "", searched, folders ? folders : "");
    return fclose(out) == 0 ? wider : NULL;
}

static bool takes_next_word(const char *option)
{
    char name[64];
    if (option[1] == '-')
        return (size_t)snprintf(name, sizeof name, " %s ", option + 2) < sizeof name &&
               strstr(SRUN_OPTIONS, name);
    size_t first = strcspn(option, SRUN_LETTERS);
    return option[first] && !option[first + 1];
}

/* Only srun's own options are touched. They end at the command, and resume after a colon. */
static void pass_srun(int count, char **arguments, const char *path)
{
    static const char *const variables[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *list = getenv(variables[i]);
        char *wider = list && *list ? widen_export(list, 0, path) : NULL;
        if (wider)
            setenv(variables[i], wider, 1);
        free(wider);
    }
    bool own = true;
    for (int i = 1; i < count; i++) {
        const char *word = arguments[i];
        size_t length = strcspn(word, "=");
        if (!own || *word != '-' || strcmp(word, "--") == 0) {
            own = strcmp(word, ":") == 0;
        } else if (length < strlen("--exp") || strncmp(word, "--export", length) != 0) {
            i += takes_next_word(word);
        } else if (word[length] || ++i < count) {
            char *wider = widen_export(arguments[i], word[length] ? length + 1 : 0, path);
            arguments[i] = wider ? wider : arguments[i];
        }
    }
}

void probe_pass_launcher(int count, char **arguments, const char *path)
{
    static const char *const names[] = {"mpirun", "mpiexec", "orterun", "prterun"};
    const char *program = program_invocation_short_name;
    if (!strchr(path, '/'))
        return;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (starts_with(program, names[i]))
            pass_mpirun(count, arguments, path);
    if (strcmp(program, "srun") == 0)
        pass_srun(count, arguments, path);
}
