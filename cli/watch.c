#include "cli/cli.h"

#include "agents/wire/contact.h"
#include "base/writable.h"
#include "cli/measuring.h"
#include "engine/launch.h"
#include "engine/launch_environment.h"
#include "strategies/strategies.h"

#include <errno.h>

static const double SPOOL_PATIENCE = 0.2;

/* No process of ours stays between the batch system and the command. */
static int become_watched(const struct options *options)
{
    struct error error;
    char contact[CONTACT_SIZE], *folder = launch_folder(&error);
    bool ready = folder && (errno = writable_check(options->spool, SPOOL_PATIENCE)) == 0 &&
                 contact_for_spool(options->spool, contact, sizeof contact);
    if (ready)
        launch_set_environment(folder, contact);
    else if (folder)
        error_set(&error, "cannot write to the spool folder %s: %s", options->spool,
                  strerror(errno));
    free(folder);
    if (ready && options->typed & OPTION(JSON))
        cli_say("warning: with a spool folder there is no report for --json; see `sounder centre`");
    if (!ready && !options->quiet)
        cli_fail(0, "warning: %s; the command runs without being measured", error.text);
    return cli_become(options->words);
}

static int run(const struct options *options)
{
    const char *outer = getenv(CONTACT_VARIABLE);
    bool searched = outer && *outer != *WATCH_MARK;
    if (searched || contact_opts_out(getenv(DISABLE_VARIABLE)))
        return cli_become(options->words);
    if (options->spool &&
        (options->typed & OPTION(SPOOL) || !(options->typed & (OPTION(DB) | OPTION(JSON)))))
        return become_watched(options);
    return measuring_run(options, &(struct search_options){
                                      .strategy = &strategy_watch, .launches = 1, .watch = true});
}

const struct command command_watch = {
    .name = "watch",
    .usage = "[--] COMMAND...",
    .summary = "run a command under the census alone, as every job of a centre may be",
    .details =
        "Runs the command as `search` does, but makes no experiment, and never keeps it from "
        "running. With a spool folder it says nothing, and leaves files there for `sounder "
        "centre`. Without one, or with --db or --json typed, it stores a run in the database, "
        "and reports it. "
        "SOUNDER_DISABLE=1 turns it off. The exit status is the program's.",
    .options = OPTION(SPOOL) | OPTION(QUIET) | OPTION(ALL) | OPTION(JSON) | OPTION(PROPERTIES) |
               OPTION(THRESHOLD) | OPTION(PORTS),
    .starts_program = true,
    .passes_status = true,
    .fewest = 1,
    .most = SIZE_MAX,
    .run = run,
};
