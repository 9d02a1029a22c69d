/* Finds the launchers that a trial may call, and puts guards in their place. */
#include "strategies/tuning/remote.h"

#include "base/process.h"
#include "base/shell.h"
#include "base/tree.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_SCRIPT = 1 << 16, DEEPEST_SCRIPT = 3 };

/* The programs that have a daemon run a command. The guards follow the first three. */
static const char *const LAUNCHERS[] = {"srun",   "ssh",     "rsh",     "sbatch", "salloc",
                                        "sbcast", "qsub",    "qrsh",    "pbsdsh", "pbs_tmrsh",
                                        "bsub",   "lsrun",   "blaunch", "jsrun",  "aprun",
                                        "flux",   "palsrun", "pjsub",   "prun",   "condor_submit",
                                        "docker", "nerdctl", "kubectl", "at",     "systemd-run"};

/* The ends of the options and variables that give MPI another program for ssh. */
static const char *const SHELL_OPTIONS[] = {"_rsh_agent",      "_ssh_agent",     "-launcher-exec",
                                            "-bootstrap-exec", "_LAUNCHER_EXEC", "_BOOTSTRAP_EXEC"};

struct finder {
    struct remote *remote;
    bool names_shell; /* the word before */
    bool failed;
    word_list scripts; /* that have been read */
    struct arena arena;
};

/* Returns the start of a file that is a text, or NULL. */
static char *read_script(struct finder *finder, const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0
                     ? fopen(path, "re")
                     : NULL;
    if (!file)
        return NULL;
    char *text = xcalloc(LONGEST_SCRIPT + 1, 1);
    size_t size = fread(text, 1, LONGEST_SCRIPT, file);
    fclose(file);
    char *script = strlen(text) == size ? arena_strdup(&finder->arena, text) : NULL;
    free(text);
    return script;
}

static bool link_sibling(void *folder, const char *path, const struct stat *status)
{
    char *link = xprintf("%s/%s", (const char *)folder, basename(path));
    bool linked = symlink(path, link) == 0;
    free(link);
    return linked && !S_ISDIR(status->st_mode);
}

/* The original keeps its name, in a folder of its own, where a script finds its siblings too. */
static void guard(struct finder *finder, const char *kind, const char *found)
{
    struct view *view = finder->remote->view;
    struct arena *arena = &view->arena;
    struct stat status;
    if (stat(found, &status) < 0 || !S_ISREG(status.st_mode) || access(found, X_OK) < 0)
        return;
    char *real = realpath(found, NULL), *path = arena_strdup(arena, real ? real : found);
    free(real);
    VEC_EACH (passage, view->passages)
        if (strcmp(passage->target, path) == 0)
            return;
    char *folder = arena_printf(arena, "%s/%zu", view->own, view->passages.count);
    const char *original = arena_printf(arena, "%s/%s", folder, basename(found));
    const char *script = arena_printf(arena, "%s.guard", folder);
    FILE *file = mkdir(folder, S_IRWXU) == 0 && mknod(original, S_IFREG, 0) == 0
                     ? fopen(script, "we")
                     : NULL;
    if (file)
        fprintf(
            file, "#!/bin/sh\nexec %s \"$@\"\n",
            shell_command(arena, (const char *const[]){finder->remote->self, REMOTE_GUARD_COMMAND,
                                                       view->own, kind, original, NULL}));
    finder->failed |= !file || fclose(file) != 0 || chmod(script, S_IRWXU) < 0;
    if (read_script(finder, path))
        tree_walk(arena_printf(arena, "%.*s", (int)(basename(path) - path), path), link_sibling,
                  folder);
    VEC_PUSH(view->passages, (struct passage){path, original, .read_only = true});
    VEC_PUSH(view->passages, (struct passage){script, path, .read_only = true});
}

static void guard_in_folder(struct finder *finder, const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(LAUNCHERS); i++)
        guard(finder, LAUNCHERS[i], arena_printf(&finder->arena, "%s/%s", folder, LAUNCHERS[i]));
}

static bool is_shell_option(const char *word)
{
    size_t length = strlen(word);
    for (size_t i = 0; i < COUNT_OF(SHELL_OPTIONS); i++)
        if (length >= strlen(SHELL_OPTIONS[i]) &&
            strcmp(word + length - strlen(SHELL_OPTIONS[i]), SHELL_OPTIONS[i]) == 0)
            return true;
    return false;
}

static void look_through(struct finder *finder, const char *text, int depth);

/* A word may name a launcher, a folder that a script will put into PATH, or a further script. */
static void look_at(struct finder *finder, const char *word, int depth)
{
    char *program = process_find_program(word);
    const char *path = arena_strdup(&finder->arena, program ? program : word);
    free(program);
    for (size_t i = 0; i < COUNT_OF(LAUNCHERS); i++)
        if (strcmp(basename(word), LAUNCHERS[i]) == 0)
            guard(finder, LAUNCHERS[i], path);
    if (finder->names_shell)
        guard(finder, "ssh", path);
    finder->names_shell = is_shell_option(word);
    if (*word == '/' && strstr(word, "bin"))
        guard_in_folder(finder, word);
    VEC_EACH (script, finder->scripts)
        if (strcmp(*script, path) == 0)
            return;
    const char *text = depth < DEEPEST_SCRIPT ? read_script(finder, path) : NULL;
    if (text) {
        VEC_PUSH(finder->scripts, path);
        look_through(finder, text, depth + 1);
    }
}

static void look_through(struct finder *finder, const char *text, int depth)
{
    for (char *rest = arena_strdup(&finder->arena, text), *word;
         (word = strsep(&rest, " \t\n=:;&|<>()'\"`\\"));)
        if (*word && (!depth || finder->names_shell || is_shell_option(word) || strchr(word, '/') ||
                      strstr(word, ".sh")))
            look_at(finder, word, depth);
}

bool remote_place_guards(struct remote *remote, const char *const *named)
{
    struct finder finder = {remote, .failed = false};
    const char *search = getenv("PATH");
    char *rest = arena_printf(&finder.arena, "%s:/usr/bin:/usr/local/bin", search ? search : "");
    for (const char *folder; (folder = strsep(&rest, ":"));)
        if (*folder)
            guard_in_folder(&finder, folder);
    for (char **variable = environ; *variable; variable++)
        if (is_shell_option(
                arena_printf(&finder.arena, "%.*s", (int)strcspn(*variable, "="), *variable)))
            look_through(&finder, *variable, 0);
    for (; *named; named++) {
        if (strchr(*named, ' ') && access(*named, F_OK) == 0)
            look_at(&finder, *named, 0);
        else
            look_through(&finder, *named, 0);
    }
    VEC_FREE(finder.scripts);
    arena_free(&finder.arena);
    return !finder.failed;
}
