#include "strategies/tuning/recipe.h"

#include "base/shell.h"
#include "strategies/tuning/launcher.h"

#include <string.h>

const char *recipe_for(const struct space *space, const struct setting *setting,
                       const char *const *command, struct arena *arena)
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
    if (space->build) {
        const char *build = placeholders_in_script(space, setting, space->build, arena);
        size_t length = strlen(build);
        /* A script of its own, in case it changes the folder. */
        bool simple = !strpbrk(build, "\n;&|#");
        while (length && build[length - 1] == '\n')
            length--;
        xappend(&lines, simple ? "%.*s\n" : "(\n%.*s\n)\n", (int)length, build);
    }
    const char *recipe = arena_printf(arena, "%s%s\n", lines ? lines : "",
                                      shell_command(arena, invocation.words.items));
    free(lines);
    free(options);
    launcher_release(&invocation);
    return recipe;
}
