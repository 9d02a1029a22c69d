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
    figure.section = definition->section;
    figure.name = definition->name;
    figure.value = value.known ? value.number : NAN;
    figure.unit = share ? "%" : unit_of(definition->value.type);
    figure.title = title.known ? title.text : definition->name;
    figure.group = group.known ? group.text : definition->section;
    figure.superseded = asl_true(evaluate(reckoning, &definition->superseded, subject));
    VEC_PUSH(*reckoning->figures, figure);
}

static void add_in_step(struct reckoning *reckoning, const struct binding *binding,
                        const struct asl_figure *definition, const struct step *step)
{
    const struct asl_program *program = reckoning->program;
    if (definition->subject == asl_find_class(program, "Step"))
        add(reckoning, definition, step, (struct figure){.step = step});
    if (definition->subject == asl_find_class(program, "Process"))
        VEC_EACH (rank, step->ranks)
            add(reckoning, definition, *rank, (struct figure){.step = step, .rank = *rank});
    if (asl_is_a(program, definition->subject, asl_find_class(program, "Place")))
        TABLE_EACH (const struct place, place, step->places)
            if (binding_is_a(binding, place, definition->subject))
                add(reckoning, definition, place, (struct figure){.step = step, .place = place});
}

void figures_evaluate(struct hypotheses *hypotheses, struct model *model, figure_list *figures)
{
    const struct asl_program *program = hypotheses->program;
    struct reader_state reader = {.binding = hypotheses->binding, .causes = &hypotheses->causes};
    struct reckoning reckoning = {
        .program = program, .host = attributes_host(&reader), .figures = figures};
    for (size_t i = 0; i < program->figure_count && model->core_time > 0; i++) {
        if (program->figures[i].subject == hypotheses->binding->run_class)
            add(&reckoning, &program->figures[i], model, (struct figure){0});
        VEC_EACH (step, model->steps)
            add_in_step(&reckoning, hypotheses->binding, &program->figures[i], *step);
    }
    VEC_FREE(reader.readings);
    table_free(&reader.sets);
    table_free(&reckoning.results);
}
