#include "engine/tools.h"

#include "base/hash.h"
#include "base/scratch.h"
#include "engine/stream.h"

#include <math.h>
#include <string.h>

/* The name of a property or a figure that needs the attribute, or NULL. */
static const char *reader_of(const struct hypotheses *hypotheses, int attribute)
{
    const struct asl_program *program = hypotheses->program;
    VEC_EACH (hypothesis, hypotheses->current) {
        const struct asl_property *property = &program->properties[(*hypothesis)->property];
        if (((*hypothesis)->status == STATUS_OPEN || (*hypothesis)->listed) &&
            !property->disabled && property_reads(property, attribute))
            return property->name;
    }
    for (const struct asl_figure *figure = program->figures;
         figure < program->figures + program->figure_count; figure++)
        if (asl_reads_has(figure->value.reads, attribute) ||
            asl_reads_has(figure->share.reads, attribute) ||
            asl_reads_has(figure->condition.reads, attribute))
            return figure->name;
    return NULL;
}

bool tool_plan(const struct tool *tool, const struct appraisal *appraisal,
               struct experiment *experiment)
{
    const struct asl_program *program = appraisal->hypotheses.program;
    const struct model *model = appraisal->model;
    *experiment = (struct experiment){.purpose = "tool"};
    for (int i = 0; model->steps.count && i < (int)program->attribute_count; i++) {
        const struct asl_attribute *attribute = &program->attributes[i];
        size_t column = appraisal->binding->columns[i];
        if (!binding_is_tool(attribute) || strcmp(attribute->argument, tool->name) != 0)
            continue;
        const char *title = appraisal->evidence.columns.items[column],
                   *reader = reader_of(&appraisal->hypotheses, i);
        VEC_PUSH(experiment->attributes, i);
        if (reader && !experiment->reason)
            experiment->reason =
                xprintf("%s reads %s, which %s yields.", reader, title, tool->name);
    }
    if (!experiment->reason)
        experiment_free(experiment);
    return experiment->reason;
}

void tool_fail(const struct tool *tool, struct evidence *evidence, const char *reason)
{
    for (size_t i = 0; i < tool->yield_count; i++)
        evidence_add_lack(evidence, tool->yields[i].title, reason);
}

/* One attribute on its way from the tool's model into the search's evidence. */
struct transfer {
    struct appraisal *appraisal;
    const struct tool_yield *yield;
    const char *class; /* that it comes from */
    size_t column;     /* there */
    int experiment;
    struct table functions; /* of the search, by step and name */
    bool found;
};

/* An infinite coverage says that the value does not rest on a part of the place's time. */
static void add(struct transfer *transfer, const struct rank *rank, uint64_t place, double amount)
{
    struct evidence *evidence = &transfer->appraisal->evidence;
    const struct process *process = rank->process;
    const struct value *before = table_get(
        &process->values, hash_add(place, evidence_column(evidence, transfer->yield->title)));
    evidence_add_value(
        evidence, process->node,
        (struct wire_value){process->facts.id, place, transfer->yield->title,
                            amount * transfer->yield->scale + (before ? before->value : 0),
                            (uint64_t)transfer->experiment, .coverage = INFINITY});
}

/* A function that the search's samples have missed gets a place by its name. */
static uint64_t place_for(struct transfer *transfer, const struct step *step,
                          const struct frame *frame)
{
    const struct place *known =
        table_get(&transfer->functions, hash_text((uint64_t)step->id, frame->function));
    if (known && known->routes.count)
        return known->routes.items->address->key;
    struct link link = {.socket = -1};
    struct wire_place place = {.key = hash_text(0, frame->function),
                               .function = frame->function,
                               .path = frame->path,
                               .line = (uint64_t)frame->line};
    wire_put_place(&link, &place);
    stream_read(&transfer->appraisal->evidence, NULL, NULL, wire_blob(&link.out), NULL);
    link_close(&link);
    return place.key;
}

static void carry_rank(struct transfer *transfer, const struct rank *from, const struct rank *to)
{
    bool by_function = strncmp(transfer->yield->title, "Function.", strlen("Function.")) == 0;
    const struct cell *own = cell_of(&from->cells, transfer->column);
    if (strcmp(transfer->class, "Process") == 0 && own->present) {
        add(transfer, to, 0, own->value);
        transfer->found = true;
    }
    VEC_EACH (place, from->places) {
        const struct cell *cell = cell_of(&(*place)->cells, transfer->column);
        if (strcmp((*place)->class, transfer->class) != 0 || !cell->present)
            continue;
        if (by_function && (*place)->whole->frame.function)
            add(transfer, to, place_for(transfer, to->step, &(*place)->whole->frame), cell->value);
        add(transfer, to, 0, cell->value);
        transfer->found = true;
    }
}

/* Steps and ranks go by their numbers. Of a rank that the search lacks, only functions have a
 * place: on its first rank. */
static void carry(struct transfer *transfer, const struct model *from, const struct model *to)
{
    for (size_t i = 0; i < from->steps.count && i < to->steps.count; i++) {
        const struct step *step = to->steps.items[i];
        TABLE_EACH (struct place, function, step->functions)
            table_put(&transfer->functions, hash_text((uint64_t)step->id, function->frame.function),
                      function);
        VEC_EACH (rank, from->steps.items[i]->ranks) {
            const struct rank *same = step_rank(step, (*rank)->number);
            if (same || strncmp(transfer->yield->title, "Process.", strlen("Process.")) != 0)
                carry_rank(transfer, *rank, same ? same : step->ranks.items[0]);
        }
    }
    table_free(&transfer->functions);
}

static int take_in(const struct tool *tool, struct appraisal *appraisal, const struct bytes *stream,
                   int experiment, struct error *error)
{
    struct evidence evidence = {0};
    struct frames *frames = frames_create();
    int result = stream_read(&evidence, frames, NULL, wire_blob(stream), error);
    struct model *model = model_create(&evidence, frames, 0);
    for (const struct tool_yield *yield = tool->yields;
         result == 0 && yield < tool->yields + tool->yield_count; yield++) {
        const char *dot = strchr(yield->from, '.');
        struct transfer transfer = {
            appraisal, yield,
            arena_printf(&model->arena, "%.*s", (int)(dot - yield->from), yield->from),
            evidence_column(&evidence, dot + 1), .experiment = experiment};
        carry(&transfer, model, appraisal->model);
        if (!transfer.found)
            evidence_add_lack(&appraisal->evidence, yield->title,
                              arena_printf(&model->arena, "the output of %s has nothing for %s",
                                           tool->name, yield->title));
    }
    model_destroy(model);
    frames_destroy(frames);
    evidence_free(&evidence);
    return result;
}

bool tool_run(const struct tool *tool, struct appraisal *appraisal, char *const *command,
              int experiment)
{
    struct error error;
    struct bytes stream = {0};
    bool stopped = false;
    char *folder = scratch_create(&error);
    if (!folder || tool_launch(tool, appraisal->model, command, folder, &stopped, &error) < 0 ||
        tool->harvest(tool, folder, &stream, &error) < 0 ||
        take_in(tool, appraisal, &stream, experiment, &error) < 0) {
        error_set(&error, "the launch under %s failed: %s", tool->name, error.text);
        tool_fail(tool, &appraisal->evidence, error.text);
    }
    scratch_destroy(folder);
    bytes_free(&stream);
    return !stopped;
}
