#include "cli/cli.h"

#include "cli/knowledge.h"
#include "engine/comparison.h"
#include "report/comparison.h"
#include "report/html/pages.h"
#include "strategies/strategies.h"

struct shown {
    struct db_comparison comparison;
    struct report_options how;
};

static void write_json(FILE *out, const void *what)
{
    report_comparison_json(out, &((const struct shown *)what)->comparison);
}

static void write_text(FILE *out, const void *what)
{
    const struct shown *shown = what;
    report_comparison(out, &shown->comparison, &shown->how);
}

static void write_page(FILE *out, const void *what)
{
    html_comparison(out, &((const struct shown *)what)->comparison);
}

static int compare(const struct options *options, const struct asl_program *program, struct db *db,
                   const int64_t runs[2])
{
    struct shown shown = {.how = cli_report_options(options)};
    struct error error;
    struct search_options request = {
        .program = program, .strategy = &strategy_history, .threshold = options->threshold};
    int status = comparison_make(&shown.comparison, &request, db, runs, &error) < 0
                     ? cli_fail(EXIT_UNUSABLE, "%s", error.text)
                     : cli_write_both(options, NULL, write_json,
                                      options->format == FORMAT_HTML   ? write_page
                                      : options->format == FORMAT_JSON ? write_json
                                                                       : write_text,
                                      &shown);
    if (!status && !shown.comparison.resized && shown.comparison.verdict->findings.count)
        status = EXIT_NEGATIVE;
    comparison_free(&shown.comparison);
    return status;
}

static int run(const struct options *options)
{
    int64_t runs[2] = {cli_id(options->words[0], "run")};
    if (!runs[0] || !(runs[1] = cli_id(options->words[1], "run")) || cli_check_format(options))
        return EXIT_UNUSABLE;
    struct knowledge knowledge;
    struct db *db =
        knowledge_load(&knowledge, options, NULL) ? NULL : cli_open_db(options, DB_READ);
    int status = db ? compare(options, knowledge.program, db, runs) : EXIT_UNUSABLE;
    db_close(db);
    knowledge_free(&knowledge);
    return status;
}

const struct command command_compare = {
    .name = "compare",
    .usage = "BEFORE AFTER",
    .summary = "say what has changed from one stored run to another",
    .details =
        "Names the functions and waits that have grown or, for runs of different sizes, that "
        "scale poorly, and what differs in the binaries, the kernel and the nodes. The exit "
        "status is 1 if it finds a regression.",
    .options = OPTION(FORMAT) | OPTION(JSON) | OPTION(OUTPUT) | OPTION(ALL) | OPTION(PROPERTIES) |
               OPTION(THRESHOLD),
    .unset = OPTION(JSON),
    .fewest = 2,
    .most = 2,
    .run = run,
};
