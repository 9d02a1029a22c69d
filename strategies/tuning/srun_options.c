#include "strategies/tuning/srun_options.h"

#include "base/alloc.h"

#include <string.h>

/* Names, each after a space. These take the next word as their value unless they have a `=`. */
static const char VALUED[] =
    " accel-bind account acctg-freq bb bbf bcast-exclude begin chdir cluster cluster-constraint"
    " clusters comment constraint container container-id core-spec cores-per-socket cpu-bind"
    " cpu_bind cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot dependency distribution"
    " epilog error exclude export extra extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node"
    " gpus-per-socket gpus-per-task gres gres-flags het-group hint input job-name jobid licenses"
    " mail-type mail-user mcs-label mem mem-bind mem_bind mem-per-cpu mem-per-gpu mincpus mpi"
    " msg-timeout network nodefile nodelist nodes ntasks ntasks-per-core ntasks-per-gpu"
    " ntasks-per-node ntasks-per-socket open-mode output partition power prefer priority profile"
    " prolog qos relative reservation segment signal slurmd-debug sockets-per-node switches"
    " task-epilog task-prolog tasks-per-node thread-spec threads threads-per-core time time-min"
    " tmp tres-bind tres-per-task uid wait wckey ";
static const char PLAIN[] =
    " bcast compress contiguous disable-status exact exclusive external-launcher help hold"
    " immediate interactive kill-on-bad-exit label multi-prog nice no-allocate no-kill overcommit"
    " overlap oversubscribe preserve-env propagate pty quiet quit-on-interrupt reboot resv-ports"
    " send-libs spread-job test-only unbuffered usage use-min-nodes verbose version whole x11 ";
static const char BY_DAEMON[] = " bcast container multi-prog task-epilog task-prolog ";

/* The last of these take the rest of their word as a value, but never the next. */
static const char SHORT_VALUED[] = "ABbCcDdeFGiJLMmNnopqrSTtWwx", SHORT_PLAIN[] = "EHhlOQsuVvXZ",
                  SHORT_OPTIONAL[] = "IKk";

static bool is_listed(const char *list, const char *name)
{
    char *word = xprintf(" %s ", name);
    bool found = strstr(list, word);
    free(word);
    return found;
}

/* srun takes any beginning of a name that no other has. Returns the whole name, or a copy. */
static char *complete(const char *start, size_t length)
{
    char *name = xprintf("%.*s", (int)length, start), *word = xprintf(" %s", name);
    const char *valued = strstr(VALUED, word), *plain = strstr(PLAIN, word);
    const char *only = valued && plain ? NULL : valued ? valued : plain;
    if (!is_listed(VALUED, name) && !is_listed(PLAIN, name) && only && !strstr(only + 1, word)) {
        free(name);
        name = xprintf("%.*s", (int)strcspn(only + 1, " "), only + 1);
    }
    free(word);
    return name;
}

/* srun writes one file itself, but the daemon those for each task, node or user. */
static bool is_for_daemon(const char *pattern)
{
    for (const char *sign = pattern; (sign = strchr(sign, '%')); sign++) {
        char letter = sign[1 + strspn(sign + 1, "0123456789")];
        if (letter && strchr("tnNu", letter))
            return true;
    }
    return false;
}

static int check(const char *name, const char *value, struct error *error)
{
    bool is_file = strcmp(name, "output") == 0 || strcmp(name, "error") == 0;
    if (is_file && value && is_for_daemon(value))
        return error_set(error, "with srun --%s=%s, Slurm's daemon writes the files", name, value);
    if (is_listed(BY_DAEMON, name) || strncmp(name, "container-", strlen("container-")) == 0)
        return error_set(error, "with srun --%s, Slurm's daemon runs or writes files", name);
    return 0;
}

/* Both return the number of words that the option has. */
static int read_long(const char *const *words, struct srun_options *options, struct error *error)
{
    const char *sign = strchr(words[0], '=');
    char *name = complete(words[0] + 2, strcspn(words[0] + 2, "="));
    bool takes_next = !sign && is_listed(VALUED, name) && words[1];
    options->changes_folder |= strcmp(name, "chdir") == 0;
    int result =
        sign || is_listed(VALUED, name) || is_listed(PLAIN, name)
            ? check(name, sign ? sign + 1 : words[1], error)
            : error_set(error,
                        "Sounder does not know whether srun's %s has a value, so it cannot "
                        "find the program; write %s=VALUE if it has",
                        words[0], words[0]);
    free(name);
    return result < 0 ? -1 : 1 + takes_next;
}

static int read_short(const char *const *words, struct srun_options *options, struct error *error)
{
    const char *letter = words[0] + 1 + strspn(words[0] + 1, SHORT_PLAIN);
    if (!*letter || strchr(SHORT_OPTIONAL, *letter))
        return 1;
    if (!strchr(SHORT_VALUED, *letter))
        return error_set(error, "Sounder does not know srun's -%c, so it cannot find the program",
                         *letter);
    options->changes_folder |= *letter == 'D';
    const char *name = *letter == 'o' ? "output" : *letter == 'e' ? "error" : "other";
    return check(name, letter[1] ? letter + 1 : words[1], error) < 0 ? -1
                                                                     : 1 + (!letter[1] && words[1]);
}

int srun_read_options(const char *const *words, struct srun_options *options, struct error *error)
{
    static const char *const variables[][2] = {{"SLURM_STDOUTMODE", "output"},
                                               {"SRUN_OUTPUT", "output"},
                                               {"SLURM_STDERRMODE", "error"},
                                               {"SRUN_ERROR", "error"},
                                               {"SLURM_TASK_PROLOG", "task-prolog"},
                                               {"SLURM_TASK_EPILOG", "task-epilog"},
                                               {"SLURM_BCAST", "bcast"}};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (getenv(variables[i][0]) && check(variables[i][1], getenv(variables[i][0]), error) < 0)
            return -1;
    *options = (struct srun_options){.changes_folder = getenv("SLURM_REMOTE_CWD")};
    for (const char *word; (word = words[options->count]) && *word == '-';) {
        if (strcmp(word, "--") == 0) {
            options->count++;
            break;
        }
        int count =
            (word[1] == '-' ? read_long : read_short)(words + options->count, options, error);
        if (count < 0)
            return -1;
        options->count += (size_t)count;
    }
    return 0;
}
