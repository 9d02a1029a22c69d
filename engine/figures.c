#include "engine/figures.h"

struct reckoning {
    const struct asl_program *program;
    struct asl_host host;
    struct table results;
    figure_list *figures;
};

static struct asl_value evaluate(struct reckoning *reckoning, const struct asl_clause *clause,
                                 const void *subject)
{
    return asl_eval_once(reckoning->program, clause, subject, &reckoning->host,
                         &reckoning->results);
}

static const char *unit_of(struct asl_type type)
{
    if (type.time == 1 && !type.bytes)
        return "s";
    if (type.bytes == 1)
        return !type.time ? "B" : type.time == -1 ? "B/s" : "";
    return "";
}

static void add(struct reckoning *reckoning, const struct asl_figure *definition,
                const void *subject, struct figure figure)
{
    if (definition->condition.entry >= 0 &&
        !asl_true(evaluate(reckoning, &definition->condition, subject)))
        return;
    bool share = definition->share.entry >= 0;
    struct asl_value value =
        evaluate(reckoning, share ? &definition->share : &definition->value, subject);
    struct asl_value title = evaluate(reckoning, &definition->title, subject);
    struct asl_value group = evaluate(reckoning, &definition->group, subject);
    struct asl_value advice = evaluate(reckoning, &definition->advice, subject);
    figure.note = advice.known ? advice.text : NULL;
    figure.section = definition->section;
    figure.name = definition->name;
    figure.value = value.known ? value.number : NAN;
    figure.unit = share ? "%" : unit_of(definition->value.type);
    figure.title = title.known ? title.text : definition->name;
    figure.group = group.known ? group.text : definition->section;
    figure.superseded = asl_true(evaluate(reckoning, &definition->superseded, subject));
    VEC_PUSH(*reckoning->figures, figure);
}

void figures_evaluate(struct hypotheses *hypotheses, struct model *model, figure_list *figures)
{
    figures_evaluate_some(hypotheses, model, NULL, figures);
}

void figures_evaluate_some(struct hypotheses *hypotheses, struct model *model,
                           bool (*wanted)(const struct asl_figure *), figure_list *figures)
{
    const struct asl_program *program = hypotheses->program;
    struct reader_state reader = hypotheses_reader(hypotheses);
    struct reckoning reckoning = {
        .program = program, .host = attributes_host(&reader), .figures = figures};
    for (size_t i = 0; i < program->figure_count && model->core_time > 0; i++) {
        if (wanted && !wanted(&program->figures[i]))
            continue;
        subject_list subjects =
            subjects_of(hypotheses->binding, model, program->figures[i].subject);
        VEC_EACH (subject, subjects)
            add(&reckoning, &program->figures[i], subject->object,
                (struct figure){.step = subject->object == model ? NULL : subject->step,
                                .rank = subject->rank,
                                .place = subject->place});
        VEC_FREE(subjects);
    }
    VEC_FREE(reader.readings);
    table_free(&reader.sets);
    table_free(&reckoning.results);
}
