/* A tuning's page. */
#include "report/html/html.h"

#include "base/embed.h"
#include "report/document.h"
#include "report/tuning.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

EMBED(html_tuning_page, "report/html/tuning.html");

static void add_verdict(json_t *page, struct words *words, const struct db_tuning *tuning)
{
    char *text = NULL;
    size_t size = 0;
    struct page lines = {.out = open_memstream(&text, &size)};
    tuning_write_verdict(&lines, tuning, &words->arena);
    fclose(lines.out);
    char *whole = page_printable(text), *rest = strstr(whole, ". ");
    if (rest) {
        rest[1] = '\0';
        html_set(page, "certainty", rest + 2);
    }
    html_set(page, "verdict", whole);
    free(whole);
    free(text);
}

static void add_parameter(json_t *page, struct words *words, const struct db_tuning *tuning,
                          size_t index)
{
    const struct db_parameter *parameter = &tuning->parameters.items[index];
    json_t *object =
        html_add(page, "parameters",
                 HTML("name", parameter->name, "mattered", parameter->mattered ? "yes" : NULL,
                      "property", parameter->property));
    double worst = 1;
    VEC_EACH (value, parameter->values)
        worst = fmax(worst, value->relative);
    for (size_t i = 0; i < parameter->values.count; i++) {
        const struct db_choice *value = &parameter->values.items[i];
        size_t tried = 0;
        VEC_EACH (trial, tuning->trials)
            tried += trial->setting.at[index] == i && trial->purpose != TRIAL_SEARCH;
        if (tried)
            html_add(
                object, "values",
                HTML("value", value->text ? value->text : "(as it is)", "baseline",
                     i ? NULL : "yes", "best",
                     tuning->improved && i == tuning->candidate.at[index] ? "best" : NULL,
                     "relative",
                     isnan(value->relative) ? NULL : words_format(words, "%.2f", value->relative),
                     "width", html_width(words, value->relative / worst), "trials",
                     html_id(words, (int64_t)tried)));
    }
}

static void add_trials(json_t *page, struct words *words, const struct db_tuning *tuning)
{
    json_t *points = json_array();
    VEC_EACH (trial, tuning->trials) {
        const char *setting = tuning_setting_words(tuning, &trial->setting, &words->arena),
                   *outcome = tuning_outcome(tuning, trial, &words->arena);
        html_add(page, "trials",
                 HTML("number", html_id(words, trial - tuning->trials.items + 1), "purpose",
                      trial_purposes[trial->purpose], "setting", setting, "outcome", outcome));
        json_array_append_new(
            points,
            json_pack("{sosssbsoso}", "value",
                      document_real(trial->status == TRIAL_OK && trial->purpose != TRIAL_SEARCH
                                        ? trial->value
                                        : NAN),
                      "purpose", trial_purposes[trial->purpose], "baseline",
                      !setting_changes(&trial->setting), "setting", html_text(setting), "outcome",
                      html_text(outcome)));
    }
    html_chart(page, json_pack("{sosbso}", "objective", html_text(tuning->objective), "maximize",
                               tuning->maximize, "trials", points));
}

void html_tuning(FILE *out, const struct db_tuning *tuning)
{
    struct words words = {.options = &(struct report_options){0}};
    json_t *page =
        HTML("title", words_format(&words, "Sounder tuning %" PRId64, tuning->id), "command",
             tuning->command, "runs", words_count(&words, db_tuning_runs(tuning), "run"), "seconds",
             words_time(&words, tuning->seconds), "state", db_state_name(tuning->state), "started",
             words_moment(&words, tuning->started), "improved", tuning->improved ? "yes" : NULL);
    add_verdict(page, &words, tuning);
    if (tuning->compared)
        html_set(page, "compared", tuning->compared);
    VEC_EACH (trial, tuning->trials)
        if (trial->differs)
            html_add(page, "rejected",
                     HTML("setting", tuning_setting_words(tuning, &trial->setting, &words.arena),
                          "note", trial->note));
    for (char *rest = arena_strdup(&words.arena, tuning_recommends(tuning) ? tuning->recipe : NULL),
              *line;
         (line = strsep(&rest, "\n")) && rest;)
        html_add(page, "recipe", html_text(line));
    for (int mattered = 1; mattered >= 0; mattered--)
        for (size_t i = 0; i < tuning->parameters.count; i++)
            if (tuning->parameters.items[i].mattered == mattered)
                add_parameter(page, &words, tuning, i);
    add_trials(page, &words, tuning);
    html_write(out, html_tuning_page, page);
    arena_free(&words.arena);
}
