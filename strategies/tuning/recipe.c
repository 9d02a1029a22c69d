#include "strategies/tuning/recipe.h"

#include "base/secrets.h"
#include "base/shell.h"
#include "strategies/tuning/builds.h"
#include "strategies/tuning/launcher.h"

#include <string.h>

/* More than one command goes into a shell of its own, in case it changes the folder. */
static void add_script(char **lines, const char *script)
{
    size_t length = strlen(script);
    while (length && script[length - 1] == '\n')
        length--;
    xappend(lines, strpbrk(script, "\n;&|#") ? "(\n%.*s\n)\n" : "%.*s\n", (int)length, script);
}

static bool is_tuned(const struct space *space, const char *script)
{
    bool found = false;
    VEC_EACH (parameter, space->parameters)
        found |= placeholder_occurs(script, parameter->name) ||
                 (script && parameter->variable && strstr(script, parameter->name));
    return found;
}

const char *recipe_for(const struct space *space, const struct setting *setting,
                       const char *const *command, bool unbuilt, struct arena *arena)
{
    struct invocation invocation = launcher_invocation(space, setting, command, arena);
    char *lines = NULL, *options = NULL;
    for (size_t i = 0; i < invocation.own_count; i++) {
        const char *variable = invocation.variables.items[i];
        int length = (int)strcspn(variable, "=");
        xappend(&lines, "export %.*s=%s\n", length, variable,
                shell_word(arena, variable + length + 1));
        if (strncmp(variable, "OMPI_", strlen("OMPI_")) != 0)
            xappend(&options, " -x %.*s", length, variable);
    }
    if (options && space->ranks > 1 && invocation.variables.count > invocation.own_count + 1)
        xappend(&lines, "# On several nodes, Open MPI's mpirun needs%s\n", options);
    if (space->build)
        add_script(&lines, builds_script(space, setting, unbuilt, arena));
    if (is_tuned(space, space->prepare))
        add_script(&lines, placeholders_in_script(space, setting, space->prepare, arena));
    const char *recipe =
        arena_printf(arena, "%s%s\n", lines ? secrets_mask(arena, lines) : "",
                     shell_command(arena, secrets_mask_command(arena, invocation.words.items)));
    free(lines);
    free(options);
    launcher_release(&invocation);
    return recipe;
}
