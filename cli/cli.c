#include "cli/cli.h"

#include "base/process.h"
#include "base/values.h"
#include "cli/output.h"
#include "engine/launch.h"
#include "report/html/pages.h"
#include "report/page.h"
#include "report/tuning.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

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
    return (struct report_options){
        .all = options->all, .db = named ? options->db : NULL, .no_source = options->no_source};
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

int cli_write_file(const struct options *options, const char *pattern, const char *job,
                   writer *write, const void *what)
{
    struct arena arena = {0};
    struct error error;
    const char *name = output_name(&arena, pattern, job ? job : output_job(&arena));
    FILE *out = output_open(name, options->db, &error);
    if (out)
        write(out, what);
    int status =
        !out || output_close(out, name, &error) < 0 ? cli_fail(EXIT_UNUSABLE, "%s", error.text) : 0;
    arena_free(&arena);
    return status;
}

int cli_write_both(const struct options *options, const char *job, writer *json, writer *text,
                   const void *what)
{
    const char *output = options->output ? options->output : "-";
    int status = options->json ? cli_write_file(options, options->json, job, json, what) : 0;
    bool taken = options->json && output_is_standard(options->json) && output_is_standard(output);
    return !text || taken || !cli_write_file(options, output, job, text, what) ? status
                                                                               : EXIT_UNUSABLE;
}

void cli_render_json(FILE *out, struct db_snapshot *snapshot, const struct report_options *how)
{
    (void)how;
    report_json(out, snapshot);
}

struct rendering {
    struct db_snapshot *snapshot;
    renderer *render;
    const struct report_options *how;
};

static void write_run_json(FILE *out, const void *what)
{
    report_json(out, ((const struct rendering *)what)->snapshot);
}

static void write_run(FILE *out, const void *what)
{
    const struct rendering *rendering = what;
    rendering->render(out, rendering->snapshot, rendering->how);
}

int cli_write_reports(const struct options *options, struct db_snapshot *snapshot, renderer *render,
                      const struct report_options *how)
{
    const struct db_run *run = &snapshot->run;
    return cli_write_both(
        options, run->job ? run->job : arena_printf(&snapshot->arena, "%" PRId64, run->id),
        write_run_json, render ? write_run : NULL, &(struct rendering){snapshot, render, how});
}

static void write_tuning_json(FILE *out, const void *tuning)
{
    report_tuning_json(out, tuning);
}

static void write_tuning(FILE *out, const void *tuning)
{
    report_tuning(out, tuning);
}

static void write_tuning_page(FILE *out, const void *tuning)
{
    html_tuning(out, tuning);
}

static void write_nights(FILE *out, const void *nights)
{
    html_nights(out, nights);
}

int cli_write_nights(const struct options *options, struct db *db)
{
    struct arena arena = {0};
    struct error error;
    night_list nights = {0};
    int status =
        db_read_nights(db, &nights, &arena, &error) < 0 ? cli_fail(EXIT_UNUSABLE, "%s", error.text)
        : !nights.count
            ? cli_fail(EXIT_UNUSABLE, "%s has no night; `sounder nightly` runs one", options->db)
            : cli_write_file(options, options->output ? options->output : "-", NULL, write_nights,
                             &nights);
    VEC_FREE(nights);
    arena_free(&arena);
    return status;
}

int cli_check_format(const struct options *options)
{
    return options->format > FORMAT_HTML
               ? cli_fail(EXIT_UNUSABLE, "this comes as text, json or html")
               : 0;
}

int cli_write_tuning(const struct options *options, const struct db_tuning *tuning)
{
    if (options->json && output_is_standard(options->json) &&
        (!options->output || output_is_standard(options->output)))
        report_tuning(stderr, tuning);
    return cli_write_both(options, NULL, write_tuning_json,
                          options->format == FORMAT_JSON   ? write_tuning_json
                          : options->format == FORMAT_HTML ? write_tuning_page
                                                           : write_tuning,
                          tuning);
}

int cli_check_outputs(const struct options *options)
{
    const char *const patterns[] = {options->json, options->output, options->junit};
    struct arena arena = {0};
    struct error error;
    int status = 0;
    for (size_t i = 0; i < COUNT_OF(patterns) && !status; i++)
        if (patterns[i] && output_check(output_name(&arena, patterns[i], output_job(&arena)),
                                        options->db, &error) < 0)
            status = cli_fail(EXIT_UNUSABLE, "%s", error.text);
    arena_free(&arena);
    return status;
}

int cli_become(char *const *command)
{
    enum { CANNOT_RUN = 126, NOT_FOUND = 127 };
    int number = launch_become(command);
    return cli_fail(number == ENOENT ? NOT_FOUND : CANNOT_RUN, "cannot run %s: %s", command[0],
                    strerror(number));
}

int cli_give_up(char *const *command, bool always)
{
    if (!command || !*command || (!always && !process_job()))
        return EXIT_OURS;
    cli_fail(0, "warning: the command runs without being measured");
    return cli_become(command);
}

void cli_say(const char *text)
{
    cli_fail(0, "%s", text);
}
