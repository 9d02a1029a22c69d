#include "report/tuning.h"

#include "report/document.h"

#include <string.h>

#define set json_object_set_new
#define append json_array_append_new

/* A variable that is left as it is does not appear. */
static json_t *setting_object(const struct db_tuning *tuning, const struct setting *setting)
{
    json_t *object = json_object();
    for (size_t i = 0; i < tuning->parameters.count; i++) {
        const struct db_parameter *parameter = &tuning->parameters.items[i];
        const struct db_choice *value = &parameter->values.items[setting->at[i]];
        if (value->text || !tuning->run)
            set(object, parameter->name, document_text(value->text));
        char *lines = xstrdup(value->companions);
        for (char *rest = lines, *name; (name = strsep(&rest, "=")) && rest;)
            set(object, name, document_text(strsep(&rest, "\n")));
        free(lines);
    }
    return object;
}

static json_t *parameter_object(const struct db_parameter *parameter)
{
    json_t *values = json_array();
    VEC_EACH (value, parameter->values)
        append(values, json_pack("{soso}", "value", document_text(value->text), "relative",
                                 document_real(value->relative)));
    return json_pack("{sosbsososo}", "name", document_text(parameter->name), "mattered",
                     parameter->mattered, "finding",
                     parameter->finding ? json_integer(parameter->finding) : json_null(),
                     "property", document_text(parameter->property), "values", values);
}

static json_t *trial_object(const struct db_tuning *tuning, const struct db_trial *trial)
{
    return json_pack("{sssssosososo}", "purpose", trial_purposes[trial->purpose], "status",
                     trial_statuses[trial->status], "setting",
                     setting_object(tuning, &trial->setting), "seconds",
                     document_real(trial->seconds), "value", document_real(trial->value), "note",
                     document_text(trial->note));
}

static json_t *pair(double low, double high)
{
    return json_pack("[oo]", document_real(low), document_real(high));
}

void report_tuning_json(FILE *out, const struct db_tuning *tuning)
{
    json_t *document = document_create();
    bool improved = tuning->improved;
    set(document, "runs", json_integer((json_int_t)db_tuning_runs(tuning)));
    set(document, "improved", json_boolean(improved));
    set(document, "speedup", document_real(improved ? tuning->ratio : 1));
    set(document, "interval", improved ? pair(tuning->low, tuning->high) : pair(1, 1));
    set(document, "best",
        setting_object(tuning, improved ? &tuning->candidate : &(struct setting){0}));
    set(document, "reason", document_text(tuning->reason));
    set(document, "compared", document_text(tuning->compared));
    set(document, "recipe", document_text(tuning->recipe));
    set(document, "candidate",
        json_pack("{sosisoso}", "setting", setting_object(tuning, &tuning->candidate), "pairs",
                  tuning->pairs, "speedup", document_real(tuning->ratio), "interval",
                  pair(tuning->low, tuning->high)));
    set(document, "id", tuning->id ? json_integer(tuning->id) : json_null());
    set(document, "complete", json_boolean(tuning->state == DB_COMPLETE));
    set(document, "command", document_text(tuning->command));
    set(document, "objective", document_text(tuning->objective));
    set(document, "maximize", json_boolean(tuning->maximize));
    set(document, "method", document_text(tuning->method));
    set(document, "search", tuning->run ? json_integer(tuning->run) : json_null());
    set(document, "seconds", document_real(tuning->seconds));
    json_t *parameters = document_section(document, "parameters", json_array());
    json_t *trials = document_section(document, "trials", json_array());
    VEC_EACH (parameter, tuning->parameters)
        append(parameters, parameter_object(parameter));
    VEC_EACH (trial, tuning->trials)
        append(trials, trial_object(tuning, trial));
    document_write(out, document);
}
