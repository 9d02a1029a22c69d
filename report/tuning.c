#include "report/tuning.h"

#include "base/shell.h"
#include "base/units.h"
#include "report/page.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LISTED_VALUES = 8, LISTED_FAILURES = 5, NAME_COLUMN = 26, LONGEST_VALUE = 60 };

static bool is_time(const struct db_tuning *tuning)
{
    return strcmp(tuning->objective, "time") == 0;
}

static struct units figure(const struct db_tuning *tuning, double value)
{
    struct units result = units_time(value);
    if (!is_time(tuning) || value >= 1)
        snprintf(result.text, sizeof result.text, is_time(tuning) ? "%.4g s" : "%.5g", value);
    return result;
}

static const char *value_words(const struct db_choice *value, struct arena *arena)
{
    return value->text ? page_cut(arena, shell_word(arena, value->text), LONGEST_VALUE)
                       : "(as it is)";
}

const char *tuning_setting_words(const struct db_tuning *tuning, const struct setting *setting,
                                 struct arena *arena)
{
    const char *words = NULL;
    for (size_t i = 0; i < tuning->parameters.count; i++) {
        const struct db_parameter *parameter = &tuning->parameters.items[i];
        if (setting->at[i])
            words = arena_printf(arena, "%s%s%s=%s", words ? words : "", words ? " " : "",
                                 parameter->name,
                                 value_words(&parameter->values.items[setting->at[i]], arena));
    }
    return words ? words : "the baseline";
}

static const char *origin(const struct db_parameter *parameter, struct arena *arena)
{
    return parameter->property ? arena_printf(arena, "; for %s, finding" TIE "%" PRId64,
                                              parameter->property, parameter->finding)
                               : "";
}

void report_tuning_space(FILE *out, const struct db_tuning *tuning)
{
    struct page page = {.out = out};
    struct arena arena = {0};
    VEC_EACH (parameter, tuning->parameters) {
        const char *words = value_words(parameter->values.items, &arena);
        for (size_t i = 1; i < parameter->values.count && i < LISTED_VALUES; i++)
            words = arena_printf(&arena, "%s, %s", words,
                                 value_words(&parameter->values.items[i], &arena));
        if (parameter->values.count > LISTED_VALUES)
            words = arena_printf(&arena, "%s and %zu more", words,
                                 parameter->values.count - LISTED_VALUES);
        page_row(&page, arena_printf(&arena, "  %s", parameter->name), NAME_COLUMN, "%s%s", words,
                 origin(parameter, &arena));
    }
    arena_free(&arena);
}

static const struct db_trial *best_trial(const struct db_tuning *tuning)
{
    const struct db_trial *best = NULL;
    VEC_EACH (trial, tuning->trials)
        if (trial->status == TRIAL_OK && trial->purpose != TRIAL_SEARCH &&
            (!best || (tuning->maximize ? trial->value > best->value : trial->value < best->value)))
            best = trial;
    return best;
}

const char *tuning_outcome(const struct db_tuning *tuning, const struct db_trial *trial,
                           struct arena *arena)
{
    if (trial->status == TRIAL_OK)
        return arena_strdup(
            arena,
            (isnan(trial->value) ? units_time(trial->seconds) : figure(tuning, trial->value)).text);
    if (trial->status == TRIAL_HOPELESS)
        return arena_printf(arena, "stopped as hopeless after %s", units_time(trial->seconds).text);
    return trial->note ? arena_printf(arena, "%s (%s)", trial_statuses[trial->status], trial->note)
                       : trial_statuses[trial->status];
}

void report_tuning_progress(FILE *out, const struct db_tuning *tuning, size_t runs_left,
                            double seconds_left)
{
    struct arena arena = {0};
    const struct db_trial *trial = &tuning->trials.items[tuning->trials.count - 1],
                          *best = best_trial(tuning);
    size_t runs = db_tuning_runs(tuning);
    char *line = xprintf("[%zu/%zu] %s%s: %s", runs, runs + runs_left,
                         trial->purpose == TRIAL_CONFIRMATION ? "confirming " : "",
                         trial->purpose == TRIAL_SEARCH
                             ? "the search"
                             : tuning_setting_words(tuning, &trial->setting, &arena),
                         tuning_outcome(tuning, trial, &arena));
    if (best)
        xappend(&line, "; best so far %s", figure(tuning, best->value).text);
    if (seconds_left > 0)
        xappend(&line, "; about %s left", units_time(seconds_left).text);
    char *printable = page_printable(line);
    fprintf(out, "%s\n", printable);
    free(printable);
    free(line);
    arena_free(&arena);
}

/* The geometric mean of the confirming runs of a setting. */
static double confirmed(const struct db_tuning *tuning, const struct setting *setting)
{
    double sum = 0, count = 0;
    VEC_EACH (trial, tuning->trials) {
        if (trial->purpose == TRIAL_CONFIRMATION && trial->status == TRIAL_OK &&
            setting_equals(&trial->setting, setting)) {
            sum += log(trial->value);
            count++;
        }
    }
    return exp(sum / count);
}

void tuning_write_verdict(struct page *page, const struct db_tuning *tuning, struct arena *arena)
{
    const char *better = is_time(tuning) ? "faster" : "better",
               *words = tuning_setting_words(tuning, &tuning->candidate, arena);
    const struct db_trial *best = best_trial(tuning);
    if (!tuning->improved)
        page_line(page, "No gain: %s.",
                  tuning->reason ? tuning->reason : "the tuning is not finished");
    if (tuning->improved)
        page_line(page,
                  "%.2f times %s with %s: %s against %s. The 95%% interval is %.2f to %.2f, from "
                  "%d fresh pairs of runs.",
                  tuning->ratio, better, words,
                  page_tied(arena, figure(tuning, confirmed(tuning, &tuning->candidate)).text),
                  page_tied(arena, figure(tuning, confirmed(tuning, &(struct setting){0})).text),
                  tuning->low, tuning->high, tuning->pairs);
    else if (tuning->pairs > 1)
        page_line(
            page,
            "With %s, the 95%% interval from %d fresh pairs of runs is %.2f to %.2f times %s.",
            words, tuning->pairs, tuning->low, tuning->high, better);
    else if (best && !tuning->reason)
        page_line(page, "The best so far, not confirmed, is %s: %s.",
                  tuning_setting_words(tuning, &best->setting, arena),
                  figure(tuning, best->value).text);
    else if (setting_changes(&tuning->candidate))
        page_line(page, "The best so far, not confirmed, is %s.", words);
    if (tuning->state != DB_COMPLETE && tuning->state != DB_RUNNING)
        page_line(page, "The same command resumes it.");
}

static const char *effect(const struct db_tuning *tuning, size_t index, struct arena *arena)
{
    const struct db_parameter *parameter = &tuning->parameters.items[index];
    const struct db_choice *values = parameter->values.items,
                           *worst = &values[tuning->candidate.at[index]], *own = worst;
    for (size_t i = 0; i < parameter->values.count; i++)
        worst = values[i].relative > worst->relative ? &values[i] : worst;
    worst = own != values && values->relative > LEAST_EFFECT ? values : worst;
    return arena_printf(arena, "%s; %s would be about %.2f times %s%s", value_words(own, arena),
                        worst->text ? value_words(worst, arena) : "leaving it", worst->relative,
                        is_time(tuning) ? "slower" : "worse", origin(parameter, arena));
}

static bool has_alternative(const struct db_parameter *parameter)
{
    size_t known = 0;
    VEC_EACH (value, parameter->values)
        known += !isnan(value->relative);
    return known > 1;
}

static void write_others(struct page *page, const struct db_tuning *tuning, bool compared,
                         const char *title)
{
    char *names = NULL;
    VEC_EACH (parameter, tuning->parameters) {
        if (parameter->mattered || has_alternative(parameter) != compared)
            continue;
        xappend(&names, "%s%s", names ? ", " : "", parameter->name);
        if (parameter->property)
            xappend(&names, " (for %s)", parameter->property);
    }
    if (names)
        page_line(page, "%s: %s.", title, names);
    free(names);
}

static void write_parameters(struct page *page, const struct db_tuning *tuning, struct arena *arena)
{
    size_t count = 0;
    page_gap(page);
    VEC_EACH (parameter, tuning->parameters) {
        if (!parameter->mattered)
            continue;
        if (!count++)
            page_line(page, "What mattered, estimated from all trials:");
        page_row(page, arena_printf(arena, "  %s", parameter->name), NAME_COLUMN, "%s",
                 effect(tuning, (size_t)(parameter - tuning->parameters.items), arena));
    }
    write_others(page, tuning, true, "No clear effect, given the other values");
    write_others(page, tuning, false, "No other value was tried with success");
}

static void write_failures(struct page *page, const struct db_tuning *tuning, struct arena *arena)
{
    size_t count = 0;
    VEC_EACH (trial, tuning->trials) {
        if (!trial->note || ++count > LISTED_FAILURES)
            continue;
        if (count == 1) {
            page_gap(page);
            page_line(page, "Rejected:");
        }
        page_row(page, "", 2, "%s: %s", tuning_setting_words(tuning, &trial->setting, arena),
                 trial->note);
    }
    if (count > LISTED_FAILURES)
        page_row(page, "", 2, "and %zu more, which --json lists", count - LISTED_FAILURES);
}

bool tuning_recommends(const struct db_tuning *tuning)
{
    return tuning->recipe &&
           (tuning->improved || (tuning->state == DB_COMPLETE && best_trial(tuning)));
}

/* Lines are not wrapped, so that they can be copied. */
static void write_recipe(struct page *page, const struct db_tuning *tuning, struct arena *arena)
{
    page_gap(page);
    page_line(page, tuning->improved ? "From now on, run:" : "Go on with:");
    page_gap(page);
    for (char *rest = arena_strdup(arena, tuning->recipe), *line;
         (line = strsep(&rest, "\n")) && rest;) {
        for (char *part; (part = strsep(&line, "\t"));) { /* a script may need its tabs */
            char *printable = page_printable(part);
            fprintf(page->out, "%s%c", printable, line ? '\t' : '\n');
            free(printable);
        }
    }
}

void report_tuning(FILE *out, const struct db_tuning *tuning)
{
    struct page page = {.out = out};
    struct arena arena = {0};
    size_t runs = db_tuning_runs(tuning);
    page_line(&page, "Tuning %" PRId64 ": %s", tuning->id, tuning->command);
    page_line(&page, "%zu run%s in %s%s%s", runs, runs == 1 ? "" : "s",
              units_time(tuning->seconds).text, tuning->state == DB_COMPLETE ? "" : ", ",
              tuning->state == DB_COMPLETE ? "" : db_state_name(tuning->state));
    page_gap(&page);
    tuning_write_verdict(&page, tuning, &arena);
    if (tuning->run && !tuning->improved)
        page_line(&page, "`sounder report %" PRId64 "` shows what the search found.", tuning->run);
    if (tuning->recipe && tuning->parameters.count && runs > 2)
        write_parameters(&page, tuning, &arena);
    write_failures(&page, tuning, &arena);
    if (tuning->compared) {
        page_gap(&page);
        page_line(&page, "%s", tuning->compared);
    }
    if (tuning_recommends(tuning))
        write_recipe(&page, tuning, &arena);
    arena_free(&arena);
}
