#include "cli/cli.h"

#include "cli/output.h"
#include "cli/values.h"
#include "report/page.h"
#include "report/tuning.h"

#include <inttypes.h>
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

int cli_fail_in_file(int status, const struct error *error)
{
    char *line = page_printable(error->text);
    xappend(&line, "\n");
    cli_write(line);
    free(line);
    return status;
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

struct db_snapshot *cli_read_run(const struct options *options, struct db **db)
{
    *db = NULL;
    if (options->word_count && options->job) {
        cli_fail(0, "give a run or --job, not both");
        return NULL;
    }
    int64_t id = options->word_count ? cli_id(options->words[0], "run") : 0;
    *db = id || !options->word_count ? cli_open_db(options, DB_READ) : NULL;
    struct error error;
    struct db_snapshot *snapshot = *db ? db_read_run(*db, id, options->job, &error) : NULL;
    if (*db && !snapshot)
        cli_fail(0, "%s", error.text);
    return snapshot;
}

static int write_report(const struct options *options, struct db_snapshot *snapshot,
                        const char *pattern, renderer *render, const struct report_options *how)
{
    struct arena arena = {0};
    struct error error;
    const struct db_run *run = &snapshot->run;
    const char *job = run->job ? run->job : arena_printf(&arena, "%" PRId64, run->id);
    const char *name = output_name(&arena, pattern, job);
    FILE *out = output_open(name, options->db, &error);
    if (out)
        render(out, snapshot, how);
    int status =
        !out || output_close(out, name, &error) < 0 ? cli_fail(EXIT_UNUSABLE, "%s", error.text) : 0;
    arena_free(&arena);
    return status;
}

void cli_render_json(FILE *out, struct db_snapshot *snapshot, const struct report_options *how)
{
    (void)how;
    report_json(out, snapshot);
}

int cli_write_reports(const struct options *options, struct db_snapshot *snapshot, renderer *render,
                      const struct report_options *how)
{
    const char *output = options->output ? options->output : "-";
    int status =
        options->json ? write_report(options, snapshot, options->json, cli_render_json, how) : 0;
    bool taken = options->json && output_is_standard(options->json) && output_is_standard(output);
    return status || taken || !render ? status
                                      : write_report(options, snapshot, output, render, how);
}

static int write_tuning(const struct options *options, const struct db_tuning *tuning,
                        const char *pattern, bool json)
{
    struct arena arena = {0};
    struct error error;
    const char *name = output_name(&arena, pattern, output_job(&arena));
    FILE *out = output_open(name, options->db, &error);
    if (out)
        (json ? report_tuning_json : report_tuning)(out, tuning);
    int status =
        !out || output_close(out, name, &error) < 0 ? cli_fail(EXIT_UNUSABLE, "%s", error.text) : 0;
    arena_free(&arena);
    return status;
}

int cli_write_tuning(const struct options *options, const struct db_tuning *tuning)
{
    const char *output = options->output ? options->output : "-";
    int status = options->json ? write_tuning(options, tuning, options->json, true) : 0;
    if (options->json && output_is_standard(options->json) && output_is_standard(output)) {
        report_tuning(stderr, tuning);
        return status;
    }
    return write_tuning(options, tuning, output, options->format == FORMAT_JSON) ? EXIT_UNUSABLE
                                                                                 : status;
}
