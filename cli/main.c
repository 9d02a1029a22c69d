#include "asl/suggest.h"
#include "base/version.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "report/page.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &command_search,  &command_tune,  &command_map,    &command_analyze, &command_report,
    &command_explain, &command_runs,  &command_check,  &command_eval,    &command_properties,
    &command_compare, &command_watch, &command_centre, &command_nightly, &command_doctor,
};

/* Keeps our own files off the numbers of closed standard descriptors. Writes to them still fail,
 * and the program finds them closed. */
static void reserve_standard_descriptors(void)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            return;
}

static int print_help(FILE *out)
{
    fputs("Usage: sounder COMMAND [options]\n\n"
          "Runs a parallel program as it is, and says what wastes time, where, why and what to "
          "try:\n\n"
          "    sounder search -- mpirun -np 4 ./solver\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-12s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`sounder COMMAND --help` lists its options, and `sounder --version` gives the "
          "version.\n",
          out);
    return 0;
}

static int print_version(void)
{
    puts("sounder " SOUNDER_VERSION);
    return 0;
}

/* Prints why if there is none. */
static const struct command *find_command(const char *name)
{
    const char *names[COUNT_OF(commands)];
    name = strcmp(name, "center") == 0 ? command_centre.name : name;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
        names[i] = commands[i]->name;
    }
    struct error error;
    if (*name == '-')
        error_set(&error, "%s cannot come first; start with a command, as `sounder --help` shows",
                  name);
    else
        asl_suggest_unknown(&error, "command", name, names, COUNT_OF(names));
    cli_fail(0, "%s", error.text);
    return NULL;
}

/* Where the options are wrong, only "--" tells where the command starts. */
static char **after_dashes(char **argv)
{
    while (*argv && strcmp(*argv, "--") != 0)
        argv++;
    return *argv ? argv + 1 : NULL;
}

static int run_command(const struct command *command, int argc, char **argv)
{
    struct options options;
    struct error error;
    int status = EXIT_UNUSABLE;
    if (options_parse(&options, command, argc, argv, &error) < 0) {
        cli_fail(0, "%s", error.text);
        status = command->passes_status ? cli_give_up(after_dashes(argv), false) : status;
    } else if (options.help) {
        options_help(stdout, command);
        status = 0;
    } else if (options.version) {
        status = print_version();
    } else if (options_complete(&options, command, SITE_CONFIG, &error) < 0) {
        cli_fail_in_file(0, &error);
        status =
            command->passes_status ? cli_give_up(options.words, command == &command_watch) : status;
    } else {
        status = command->run(&options);
    }
    options_free(&options);
    return status;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_UNUSABLE;
    }
    int status = cli_run_tuning_helper(argv + 1);
    if (status >= 0)
        return status;
    if (strcmp(argv[1], "--version") == 0)
        return print_version();
    bool help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (help && argc == 2)
        return print_help(stdout);
    const struct command *command = find_command(argv[help ? 2 : 1]);
    if (!command)
        return EXIT_UNUSABLE;
    if (!help)
        return run_command(command, argc - 1, argv + 1);
    options_help(stdout, command);
    return 0;
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    struct error error;
    int status = dispatch(argc, argv);
    if (output_close(stdout, "-", &error) < 0)
        return cli_fail(EXIT_UNUSABLE, "%s", error.text);
    return status;
}
