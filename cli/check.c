#include "cli/cli.h"

#include "cli/knowledge.h"
#include "report/page.h"

static int run(const struct options *options)
{
    struct knowledge knowledge;
    int status = knowledge_load(&knowledge, options,
                                &(struct asl_request){.paths = (const char *const *)options->words,
                                                      .path_count = options->word_count,
                                                      .tests = true});
    for (size_t i = 0; !status && i < options->word_count; i++) {
        char *name = page_printable(options->words[i]);
        printf("%s: no errors\n", name);
        free(name);
    }
    size_t passed = status ? 0 : knowledge.program->tests_passed;
    if (passed)
        printf("%zu test%s passed\n", passed, passed == 1 ? "" : "s");
    knowledge_free(&knowledge);
    return status;
}

const struct command command_check = {
    .name = "check",
    .usage = "FILE.asl...",
    .summary = "compile property files, show their errors and run their tests",
    .details = "Compiles the files together with the shipped library, checks that every "
               "attribute can be measured, and runs their TEST blocks. The exit status is 0 "
               "without errors, 1 with errors or a failed test, and "
               "2 if a file cannot be read.",
    .options = FILE_LISTS,
    .unset = OPTION(PROPERTIES),
    .fewest = 1,
    .most = SIZE_MAX,
    .run = run,
};
