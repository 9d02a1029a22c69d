#include "cli/cli.h"

#include "report/page.h"

static int run(const struct options *options)
{
    VEC(const char *) paths = {0};
    for (size_t i = 0; i < options->properties.count; i++)
        VEC_PUSH(paths, options->properties.items[i]);
    for (size_t i = 0; i < options->word_count; i++)
        VEC_PUSH(paths, options->words[i]);
    int status = 0;
    struct asl_program *program = cli_load_properties(paths.items, paths.count, &status);
    VEC_FREE(paths);
    if (!program)
        return status;
    for (size_t i = 0; i < options->word_count; i++) {
        char *name = page_printable(options->words[i]);
        printf("%s: no errors\n", name);
        free(name);
    }
    asl_program_destroy(program);
    return 0;
}

const struct command command_check = {
    .name = "check",
    .usage = "FILE.asl...",
    .summary = "compile property files and show their errors",
    .details = "Compiles the files together with the shipped library, and checks that every "
               "attribute can be measured. The exit status is 0 without errors, 1 with errors, and "
               "2 if a file cannot be read.",
    .options = OPTION(PROPERTIES),
    .unset = OPTION(PROPERTIES),
    .fewest = 1,
    .most = SIZE_MAX,
    .run = run,
};
