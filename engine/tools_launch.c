/* Fills in a tool's command, and sees it through. */
#include "base/clock.h"
#include "base/process.h"
#include "base/secrets.h"
#include "base/units.h"
#include "engine/launch.h"
#include "engine/tools.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* A tool may slow the program down so much, and take so many seconds more. */
static const double SLOWDOWN = 100, SPARE = 60, GRACE = 5;

typedef VEC(char *) word_list;

static bool names_program(const char *word, const struct model *model)
{
    char *path = process_find_program(word);
    struct stat named, ran;
    bool found = false;
    VEC_EACH (step, model->steps) {
        const char *program = (*step)->ranks.items[0]->process->facts.program;
        found |= path && program && stat(path, &named) == 0 && stat(program, &ran) == 0 &&
                 named.st_dev == ran.st_dev && named.st_ino == ran.st_ino;
    }
    free(path);
    return found;
}

/* By the name of the launcher. */
static const char *mpi_of(char *const *command, size_t launcher_words)
{
    bool mpich = false;
    for (size_t i = 0; i < launcher_words; i++) {
        char *path = process_find_program(command[i]), *real = path ? realpath(path, NULL) : NULL;
        mpich |= real && (strstr(real, "hydra") || strstr(real, "mpich"));
        free(path);
        free(real);
    }
    return mpich ? "mpich" : "openmpi";
}

static char *replaced(struct arena *arena, const char *word, const char *placeholder,
                      const char *value)
{
    const char *at = strstr(word, placeholder);
    return !at ? arena_strdup(arena, word)
               : arena_printf(arena, "%.*s%s%s", (int)(at - word), word, value,
                              replaced(arena, at + strlen(placeholder), placeholder, value));
}

static int fill_in(const struct tool *tool, const struct model *model, char *const *command,
                   const char *folder, word_list *words, struct arena *arena, struct error *error)
{
    size_t program = 0, end = 0;
    while (command[program] && !names_program(command[program], model))
        program++;
    while (command[end])
        end++;
    for (size_t i = 0; i < tool->word_count; i++) {
        const char *word = tool->command[i];
        bool launcher = strcmp(word, "{launcher}") == 0, rest = strcmp(word, "{program}") == 0;
        if ((launcher || rest) && program == end)
            return error_set(error, "it goes between the launcher and the program, but the command "
                                    "does not name the program; search the launcher's own line");
        if (launcher || rest || strcmp(word, "{command}") == 0)
            for (size_t k = rest ? program : 0; k < (launcher ? program : end); k++)
                VEC_PUSH(*words, command[k]);
        else
            VEC_PUSH(*words,
                     replaced(arena, replaced(arena, word, "{mpi}", mpi_of(command, program)),
                              "{folder}", folder));
    }
    VEC_PUSH(*words, NULL);
    return 0;
}

static int fail_with_last_words(const char *folder, int status, struct error *error)
{
    char line[200], last[sizeof line + 2] = "", *path = xprintf("%s/stderr", folder);
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file))
        if (line[strspn(line, " -\n")])
            snprintf(last, sizeof last, ": %.*s", (int)strcspn(line, "\n"), line);
    if (file)
        fclose(file);
    free(path);
    struct arena arena = {0};
    error_set(error, "it ended with status %d%s", status, secrets_mask(&arena, last));
    arena_free(&arena);
    return -1;
}

static int see_through(struct launch *launch, double limit, const char *folder, bool *stopped,
                       struct error *error)
{
    struct launch_end end;
    double deadline = clock_now() + limit;
    int signals = 0;
    while (!launch_attend(launch, &end)) {
        if (clock_now() > deadline) {
            launch_signal(launch, signals++ ? SIGKILL : SIGTERM);
            deadline = clock_now() + GRACE;
        }
        poll(&(struct pollfd){launch_descriptor(launch), POLLIN, 0}, 1, 1000);
    }
    *stopped = end.stopped;
    if (signals)
        return error_set(error, "it was ended after %s", units_time(limit).text);
    return end.exit_status ? fail_with_last_words(folder, end.exit_status, error) : 0;
}

int tool_launch(const struct tool *tool, const struct model *model, char *const *command,
                const char *folder, bool *stopped, struct error *error)
{
    struct arena arena = {0};
    word_list words = {0};
    struct launch *launch = fill_in(tool, model, command, folder, &words, &arena, error) < 0
                                ? NULL
                                : launch_start_aside(words.items, folder, error);
    int result =
        launch ? see_through(launch, SLOWDOWN * model->wall_time + SPARE, folder, stopped, error)
               : -1;
    launch_destroy(launch);
    VEC_FREE(words);
    arena_free(&arena);
    return result;
}
