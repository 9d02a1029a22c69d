#include "cli/cli.h"

#include "agents/node/events.h"
#include "asl/suggest.h"
#include "cli/measuring.h"
#include "cli/output.h"
#include "cli/panel.h"
#include "engine/excuses.h"
#include "strategies/sizes.h"
#include "strategies/strategies.h"

#include <string.h>

static int read_events(const struct options *options, name_list *events, struct arena *arena,
                       struct error *error)
{
    VEC_EACH (list, options->events) {
        for (char *rest = arena_strdup(arena, *list), *name; (name = strsep(&rest, ","));) {
            name += strspn(name, " ");
            for (char *end = name + strlen(name); end > name && end[-1] == ' ';)
                *--end = '\0';
            if (*name && !events_may_exist(name)) {
                event_names known = events_list();
                asl_suggest_unknown(error, "event", name, known.items, known.count);
                if (!strstr(error->text, "did you mean"))
                    error_set(
                        error,
                        "unknown event '%s'; `sounder doctor` lists those that can be counted",
                        name);
                VEC_FREE(known);
                return EXIT_OURS;
            }
            if (*name)
                VEC_PUSH(*events, name);
        }
    }
    return 0;
}

static int check_sizes(const struct options *options, struct error *error)
{
    int64_t sizes = 1;
    for (const char *c = options->sizes; c && *c; c++)
        sizes += *c == ',';
    if (options->strategy != &strategy_scaling)
        return options->sizes ? error_set(error, "--sizes needs --strategy scaling") : 0;
    if (options->typed & OPTION(LAUNCHES) && options->launches < sizes)
        return error_set(error, "--sizes needs more starts of the command than --launches allows");
    return sizes_check(&(struct sizes_request){.list = options->sizes},
                       (const char *const *)options->words, error);
}

static int check(const struct options *options, const char *otf2, struct error *error)
{
    if (options->stop_after > 0 && options->stop_after <= options->start_after)
        return error_set(error,
                         "--stop-after must be later than --start-after; both count from the "
                         "start of the command");
    return check_sizes(options, error) < 0 || (otf2 && search_check_otf2(otf2, error) < 0) ? -1 : 0;
}

static int run(const struct options *options)
{
    struct arena arena = {0};
    struct error error;
    const char *otf2 =
        options->otf2 ? output_name(&arena, options->otf2, output_job(&arena)) : NULL;
    name_list events = {0};
    struct excuses excuses = {0};
    int status = 0;
    for (size_t i = 0; i < options->remarks.count && status == 0; i++)
        status = excuses_read(&excuses, options->remarks.items[i], &error);
    if (status < 0 || check(options, otf2, &error) < 0 ||
        read_events(options, &events, &arena, &error)) {
        cli_say(error.text);
        status = cli_give_up(options->words, false);
    } else {
        status = measuring_run(
            options, &(struct search_options){.launches = options->launches,
                                              .otf2 = otf2,
                                              .observe = options->quiet || options->no_live ||
                                                                 !panel_is_possible()
                                                             ? NULL
                                                             : panel_observe,
                                              .lab = options->lab,
                                              .caches = options->caches,
                                              .excuses = &excuses,
                                              .strategy = options->strategy,
                                              .overhead = options->overhead,
                                              .events = events.items,
                                              .event_count = events.count,
                                              .focus = options->focus.items,
                                              .focus_count = options->focus.count,
                                              .start_after = options->start_after,
                                              .stop_after = options->stop_after});
    }
    excuses_free(&excuses);
    VEC_FREE(events);
    arena_free(&arena);
    return status;
}

const struct command command_search = {
    .name = "search",
    .usage = "[--] COMMAND...",
    .summary = "run a command and search it for what wastes time",
    .details = "Runs the command once, as it is, and searches it while it runs. Give the whole "
               "command, launcher included, or a script that starts it. The program keeps standard "
               "input and output; the report follows on standard error. The exit status is the "
               "program's, or 125 if Sounder fails before the start, 126 if the command cannot be "
               "run and 127 if it is not found. In a batch job a failure of Sounder's is a "
               "warning, and the command runs.",
    .options = OPTION(ALL) | OPTION(JSON) | FILE_LISTS | OPTION(OTF2) | OPTION(THRESHOLD) |
               OPTION(STRATEGY) | OPTION(OVERHEAD) | OPTION(FOCUS) | OPTION(EVENTS) |
               OPTION(START_AFTER) | OPTION(STOP_AFTER) | OPTION(LAUNCHES) | OPTION(LAB) |
               OPTION(CACHES) | OPTION(REMARKS) | OPTION(SIZES) | OPTION(PORTS) | OPTION(QUIET) |
               OPTION(NO_LIVE),
    .starts_program = true,
    .passes_status = true,
    .fewest = 1,
    .most = SIZE_MAX,
    .run = run,
};
