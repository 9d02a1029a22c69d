#include "cli/cli.h"

#include "asl/compile.h"
#include "cli/values.h"
#include "engine/search.h"
#include "report/page.h"

#include <signal.h>

void cli_write(const char *lines)
{
    /* The disposition is put back, because the program inherits it. */
    struct sigaction before;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    fputs(lines, stderr);
    sigaction(SIGPIPE, &before, NULL);
}

int cli_fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = xvprintf(format, arguments);
    va_end(arguments);
    char *printable = page_printable(message), *line = xprintf("sounder: %s\n", printable);
    cli_write(line);
    free(line);
    free(printable);
    free(message);
    return status;
}

struct asl_program *cli_load_properties(const char *const *paths, size_t count, int *status)
{
    char *messages = NULL;
    bool unreadable = false;
    struct error error;
    struct asl_program *program = asl_load(paths, count, &messages, &unreadable);
    if (program && search_check_model(program, &error) < 0) {
        asl_program_destroy(program);
        program = NULL;
        xappend(&messages, "%s\n", error.text);
    }
    if (!program) {
        cli_write(messages);
        *status = unreadable ? EXIT_UNUSABLE : EXIT_NEGATIVE;
    }
    free(messages);
    return program;
}

struct db *cli_open_db(const struct options *options, enum db_mode mode)
{
    struct error error;
    struct db *db = db_open(options->db, mode, &error);
    if (!db)
        cli_fail(0, "%s", error.text);
    return db;
}

int64_t cli_id(const char *word, const char *noun)
{
    int64_t id = 0;
    if (value_count(word, &id, NULL) < 0)
        return cli_fail(0, "'%s' is not the number of a %s", word, noun);
    return id;
}

struct report_options cli_report_options(const struct options *options)
{
    bool named = options->typed & (OPTION(DB) | OPTION(CONFIG));
    return (struct report_options){.all = options->all, .db = named ? options->db : NULL};
}
