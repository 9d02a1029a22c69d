/* Stands in for a launcher within a view. */
#include "strategies/tuning/remote.h"

#include "base/keeper.h"
#include "base/shell.h"
#include "base/tree.h"
#include "strategies/tuning/parcel.h"
#include "strategies/tuning/srun_options.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct guard {
    const char *own, *name, *original, *self;
    const char *launch; /* NULL until a command has been wrapped */
    word_list words;    /* for the original */
    struct arena arena;
};

/* What the terminal or a batch system sends to all processes, the program has got already. */
int remote_run(const char *program, char *const *words)
{
    sigset_t all, before;
    sigfillset(&all);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &all, &before);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(program, words);
        if (errno == ENOENT) /* srun also looks in the current folder */
            execv(program, words);
        _exit(errno == ENOENT ? 127 : 126);
    }
    int status = 0;
    while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t sent;
        if (sigwaitinfo(&all, &sent) > 0 && sent.si_signo != SIGCHLD && sent.si_code <= 0)
            kill(child, sent.si_signo);
    }
    return child < 0             ? 126
           : WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status)
                                 : WEXITSTATUS(status);
}

/* Returns the answer, or NULL. */
static const char *ask(struct guard *guard, char request, const char *text)
{
    const char *message = arena_printf(&guard->arena, "%c%s", request, text);
    char *answer = arena_alloc(&guard->arena, PATH_MAX + 1);
    int line = remote_socket(guard->own, false);
    if (line < 0)
        return NULL;
    if (send(line, message, strlen(message), MSG_NOSIGNAL) > 0)
        recv(line, answer, PATH_MAX, 0);
    close(line);
    return *answer ? answer : NULL;
}

static int depart(struct guard *guard, struct error *error)
{
    guard->launch = guard->launch ? guard->launch : ask(guard, REMOTE_DEPART, "");
    return guard->launch ? 0 : error_set(error, "the tuning does not answer %s", guard->name);
}

/* A site's own srun or ssh may call the real one, which has a guard too. */
static bool is_wrapped(const char *const *command)
{
    return strstr(command[0], " " REMOTE_NODE_COMMAND " ") ||
           (command[1] && strcmp(command[1], REMOTE_NODE_COMMAND) == 0);
}

/* Colons part the programs of a heterogeneous step. */
static int wrap_srun(struct guard *guard, const char *const *words, struct error *error)
{
    char *here = realpath(".", NULL);
    const char *folder = arena_strdup(&guard->arena, here ? here : "");
    free(here);
    while (*words) {
        struct srun_options options;
        if (srun_read_options(words, &options, error) < 0)
            return -1;
        for (size_t i = 0; i < options.count; i++)
            VEC_PUSH(guard->words, *words++);
        if (*words && strcmp(*words, ":") != 0 && !is_wrapped(words)) {
            if (depart(guard, error) < 0)
                return -1;
            const char *const wrapper[] = {guard->self, REMOTE_NODE_COMMAND, guard->launch,
                                           options.changes_folder ? "" : folder};
            for (size_t i = 0; i < COUNT_OF(wrapper); i++)
                VEC_PUSH(guard->words, wrapper[i]);
        }
        for (bool last = false; *words && !last; words++) {
            last = strcmp(*words, ":") == 0;
            VEC_PUSH(guard->words, *words);
        }
    }
    return 0;
}

/* Options may stand before and after the host. The rest is joined, and given to the login shell. */
static int wrap_ssh(struct guard *guard, const char *const *words, struct error *error)
{
    bool has_host = false, ended = false, local = false;
    for (; *words && (!has_host || (**words == '-' && !ended)); words++) {
        VEC_PUSH(guard->words, *words);
        bool is_option = **words == '-' && !ended;
        const char *valued = is_option ? strpbrk(*words, "BbcDEeFIiJLlmOoPpQRSWw") : NULL;
        size_t flags = !is_option ? 0 : valued ? (size_t)(valued - *words) + 1 : strlen(*words);
        if (strcspn(*words, "s") < flags)
            return error_set(error, "the command copies files with %s", guard->name);
        local |= strcspn(*words, "GNOQVW") < flags;
        has_host |= !is_option;
        ended |= strcmp(*words, "--") == 0;
        if (valued && !valued[1] && words[1])
            VEC_PUSH(guard->words, *++words);
    }
    if (!*words)
        return local || !has_host
                   ? 0
                   : error_set(error, "the command calls %s without a command", guard->name);
    const char *command = *words;
    bool wrapped = is_wrapped(words);
    while (*++words)
        command = arena_printf(&guard->arena, "%s %s", command, *words);
    if (!wrapped && depart(guard, error) < 0)
        return -1;
    if (!wrapped)
        command = arena_printf(&guard->arena, "%s " REMOTE_NODE_COMMAND " %s '' \"$SHELL\" -c %s",
                               shell_word(&guard->arena, guard->self),
                               shell_word(&guard->arena, guard->launch),
                               shell_word(&guard->arena, command));
    VEC_PUSH(guard->words, command);
    return 0;
}

static int wrap(struct guard *guard, const char *const *words, struct error *error)
{
    if (strcmp(guard->name, "srun") == 0)
        return wrap_srun(guard, words, error);
    if (strcmp(guard->name, "ssh") == 0 || strcmp(guard->name, "rsh") == 0)
        return wrap_ssh(guard, words, error);
    return error_set(error, "the command calls %s, whose processes a daemon starts%s", guard->name,
                     strcmp(guard->name, "sbatch") ? "" : " (--sbatch runs each trial as a job)");
}

static int launch(struct guard *guard, const char *const *words, struct error *error)
{
    if (!view_is_entered(guard->own))
        return error_set(error, "%s is not a launcher within a trial", guard->original);
    VEC_PUSH(guard->words, basename(guard->original));
    if (wrap(guard, words, error) < 0) {
        ask(guard, REMOTE_REFUSE, error->text);
        return -1;
    }
    VEC_PUSH(guard->words, NULL);
    unsetenv(REMOTE_SRUN_LOCK);
    int status = remote_run(guard->original, (char *const *)guard->words.items);
    const char *parcels = guard->launch
                              ? ask(guard, REMOTE_RETURN,
                                    arena_printf(&guard->arena, "%d%s", status != 0, guard->launch))
                              : NULL;
    if (parcels && parcel_unpack_all(parcels, error) < 0)
        status = -1;
    if (parcels)
        tree_remove(parcels);
    return status;
}

int remote_guard(char **words, struct error *error)
{
    if (!words[0] || !words[1] || !words[2])
        return error_set(error, REMOTE_GUARD_COMMAND " is started by `sounder tune`, not by hand");
    char *self = realpath("/proc/self/exe", NULL);
    struct guard guard = {words[0], words[1], words[2], self ? self : "sounder", .launch = NULL};
    int status = launch(&guard, (const char *const *)words + 3, error);
    VEC_FREE(guard.words);
    arena_free(&guard.arena);
    free(self);
    return status;
}
