#include "report/report.h"

#include "report/words.h"

#include <inttypes.h>
#include <math.h>

#define COLUMNS "%4s  %-16s  %-9s %5s %7s  %-21s  "

static const char *outcome(struct words *words, const struct db_run *run)
{
    if (run->state == DB_COMPLETE && run->exit_status > 0)
        return words_format(words, "exit %d", run->exit_status);
    return run->state == DB_INTERRUPTED ? "cut short" : db_state_name(run->state);
}

static const char *top_problem(struct words *words, const struct db_summary *summary)
{
    if (summary->problem)
        return words_format(words, "%s %s", summary->problem,
                            words_percent(words, summary->severity));
    if (summary->run.blind || !(summary->run.core_seconds > 0))
        return "not measured";
    return summary->unexplained > summary->sound_limit
               ? words_format(words, "unexplained %s", words_percent(words, summary->unexplained))
               : "-";
}

static void write_run(FILE *out, struct words *words, const struct db_summary *summary)
{
    const struct db_run *run = &summary->run;
    const char *command = words_command(words, run->command);
    if (run->job)
        command = words_format(words, "[job %s] %s", run->job, command);
    const char *line =
        words_format(words, COLUMNS "%s", words_format(words, "%" PRId64, run->id),
                     words_moment(words, run->started), outcome(words, run),
                     words_format(words, "%d", run->ranks), words_time(words, run->wall_seconds),
                     top_problem(words, summary), command);
    char *printable =
        page_printable(words->options->all ? line : page_cut(&words->arena, line, PAGE_WIDTH));
    fprintf(out, "%s\n", printable);
    free(printable);
}

void report_runs(FILE *out, struct db_listing *listing, const struct report_options *options)
{
    struct words words = {.options = options};
    fprintf(out, COLUMNS "%s\n", "Run", "Started", "State", "Ranks", "Wall", "Top problem",
            "Command");
    VEC_EACH (summary, listing->runs) {
        write_run(out, &words, summary);
        arena_reset(&words.arena);
    }
    arena_free(&words.arena);
}
