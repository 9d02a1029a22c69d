#include "cli/cli.h"

#include "asl/suggest.h"
#include "base/keeper.h"
#include "cli/knowledge.h"
#include "cli/searcher.h"
#include "report/comparison.h"
#include "report/nightly.h"
#include "strategies/nightly/night.h"
#include "strategies/strategies.h"

#include <string.h>
#include <unistd.h>

static void write_text(FILE *out, const void *report)
{
    report_nightly(out, report);
}

static void write_json(FILE *out, const void *report)
{
    report_nightly_json(out, report);
}

static void write_junit(FILE *out, const void *report)
{
    report_nightly_junit(out, report);
}

/* Only a person who waits wants the progress; cron would mail it. */
static void tell(const struct db_night *night)
{
    if (isatty(STDERR_FILENO))
        cli_fail(0, "%s: %s", night->application, night_statuses[night->status]);
}

static int accept_one(const struct options *options, const struct campaign *campaign, struct db *db,
                      const char *name)
{
    struct error error;
    name_list names = {0};
    bool known = false;
    VEC_EACH (application, campaign->applications) {
        VEC_PUSH(names, application->name);
        known |= strcmp(application->name, name) == 0;
    }
    int count = known ? db_accept_night(db, name, options->partition, &error)
                      : asl_suggest_unknown(&error, "application", name, names.items, names.count);
    VEC_FREE(names);
    if (count <= 0)
        return count ? cli_fail(EXIT_UNUSABLE, "%s", error.text)
                     : cli_fail(EXIT_UNUSABLE, "%s has no night that could be accepted", name);
    return cli_fail(0, "the last night of %s is its new baseline", name);
}

static int conduct(const struct options *options, const struct campaign *campaign,
                   const struct asl_program *program, struct db *db)
{
    static const char *const fixed[] = {"--quiet", "--strategy", "auto", "--launches",
                                        "1",       "--lab",      "0",    NULL};
    struct arena arena = {0};
    name_list searcher = searcher_words(options, &arena);
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        VEC_PUSH(searcher, fixed[i]);
    struct night_request request = {
        campaign,
        searcher.items,
        options->sbatch,
        options->budget,
        {.program = program, .strategy = &strategy_history, .threshold = options->threshold},
        report_explain_night,
        tell};
    struct nightly_report report = {options->words[0], .options = cli_report_options(options)};
    struct error error;
    bool broken = night_run(&request, db, &report.nights, &arena, &error) < 0, negative = false;
    if (broken)
        cli_say(error.text);
    bool page = options->format == FORMAT_HTML;
    broken |= cli_write_both(options, NULL, write_json,
                             page                             ? NULL
                             : options->format == FORMAT_JSON ? write_json
                                                              : write_text,
                             &report) != 0;
    broken |= page && cli_write_nights(options, db);
    broken |= options->junit && cli_write_file(options, options->junit, NULL, write_junit, &report);
    VEC_EACH (night, report.nights)
        negative |= night->status == NIGHT_REGRESSION || night->status == NIGHT_FAILED;
    VEC_FREE(report.nights);
    VEC_FREE(searcher);
    arena_free(&arena);
    return keeper_signal() ? SIGNALLED + keeper_signal()
           : broken        ? EXIT_UNUSABLE
           : negative      ? EXIT_NEGATIVE
                           : 0;
}

static int run(const struct options *options)
{
    struct campaign campaign;
    struct knowledge knowledge = {0};
    struct error error;
    int status = campaign_read(&campaign, options->words[0], &error) < 0
                     ? cli_fail_in_file(EXIT_UNUSABLE, &error)
                 : options->partition && !options->accept.count
                     ? cli_fail(EXIT_UNUSABLE,
                                "--partition goes with --accept; to submit to one, use --sbatch")
                 : cli_check_format(options) || cli_check_outputs(options) ||
                         knowledge_load(&knowledge, options, NULL)
                     ? EXIT_UNUSABLE
                     : 0;
    struct db *db = status ? NULL : cli_open_db(options, DB_WRITE);
    status = db ? 0 : EXIT_UNUSABLE;
    for (size_t i = 0; !status && i < options->accept.count; i++)
        status = accept_one(options, &campaign, db, options->accept.items[i]);
    if (!status && !options->accept.count)
        status = conduct(options, &campaign, knowledge.program, db);
    db_close(db);
    knowledge_free(&knowledge);
    campaign_free(&campaign);
    return status;
}

const struct command command_nightly = {
    .name = "nightly",
    .usage = "CAMPAIGN.yaml",
    .summary = "run a campaign of applications, and judge each against its history",
    .details =
        "Searches each application, here or through sbatch, and runs it again if it may have "
        "become slower. A regression comes with the function or wait that grew, and with what "
        "has changed around it. What is not done within --budget is \"not run\". The exit "
        "status is 1 after a regression or a failure.",
    .options = OPTION(SBATCH) | OPTION(BUDGET) | OPTION(ACCEPT) | OPTION(PARTITION) | OPTION(JSON) |
               OPTION(JUNIT) | OPTION(FORMAT) | OPTION(OUTPUT) | OPTION(PROPERTIES) |
               OPTION(THRESHOLD),
    .unset = OPTION(JSON),
    .fewest = 1,
    .most = 1,
    .run = run,
};
