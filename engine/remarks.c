/* Answers an analyst's questions about a stored run: an expression's values, and why a property
 * fails. */
#include "base/units.h"
#include "engine/gaps.h"
#include "engine/planner.h"
#include "engine/review.h"

#include <math.h>
#include <string.h>

static const char *name_of(struct model *model, struct subject subject)
{
    const struct place *place = subject.place;
    struct arena *arena = &model->arena;
    if (subject.object == model)
        return "the run";
    const char *step = arena_printf(arena, "step %d", subject.step->id);
    if (!place && !subject.rank)
        return step;
    const char *name = !place && subject.rank->number == POOL_RANK ? "the pooled ranks"
                       : !place       ? arena_printf(arena, "rank %d", subject.rank->number)
                       : place->label ? place->label
                                      : frame_text(&place->frame, arena);
    if (place && place->call)
        name = place->frame.function || place->frame.binary.path
                   ? arena_printf(arena, "%s in %s", place->call, name)
                   : place->call;
    return model->steps.count > 1 ? arena_printf(arena, "%s, %s", name, step) : name;
}

static int compare_remarks(const void *left, const void *right)
{
    const struct remark *a = left, *b = right;
    return a->order != b->order ? (a->order < b->order) - (a->order > b->order)
                                : strverscmp(a->where, b->where);
}

typedef struct remark remarker(struct review *review, int property, struct subject subject,
                               const struct asl_host *host);

static remark_list remark_on_all(struct review *review, int class, int property, remarker *remark)
{
    struct appraisal *appraisal = &review->appraisal;
    struct reader_state reader = hypotheses_reader(&appraisal->hypotheses);
    struct asl_host host = attributes_host(&reader);
    subject_list subjects = subjects_of(appraisal->binding, appraisal->model,
                                        class < 0 ? appraisal->binding->run_class : class);
    remark_list remarks = {0};
    VEC_EACH (subject, subjects) {
        VEC_PUSH(remarks, remark(review, property, *subject, &host));
        remarks.items[remarks.count - 1].where = name_of(appraisal->model, *subject);
        reader.readings.count = 0;
    }
    VEC_SORT(remarks, compare_remarks);
    VEC_FREE(subjects);
    VEC_FREE(reader.readings);
    table_free(&reader.sets);
    return remarks;
}

static struct remark show_value(struct review *review, int property, struct subject subject,
                                const struct asl_host *host)
{
    (void)property;
    const struct asl_program *program = review->appraisal.hypotheses.program;
    const struct asl_clause *query = &program->query.value;
    struct asl_value value = asl_eval(program, query, subject.object, host);
    return (struct remark){.text = asl_format(program, query->type, value, host->scratch),
                           .order = !value.known                   ? -INFINITY
                                    : query->type.kind == ASL_TEXT ? 0
                                                                   : value.number};
}

remark_list review_query(struct review *review)
{
    return remark_on_all(review, review->appraisal.hypotheses.program->query.subject, -1,
                         show_value);
}

static const char *word_holding(const struct hypotheses *hypotheses,
                                const struct hypothesis *hypothesis, struct arena *arena)
{
    const struct asl_property *property = &hypotheses->program->properties[hypothesis->property];
    const char *text =
        isnan(hypothesis->severity)
            ? "holds"
            : arena_printf(arena, "holds at %s", units_percent(hypothesis->severity).text);
    if (hypothesis->listed)
        return text;
    if (property->disabled)
        return arena_printf(arena, "%s, but the property is disabled", text);
    if (hypothesis->status == STATUS_SUPERSEDED)
        return arena_printf(arena, "%s, but is superseded: %s", text, property->superseded.source);
    double total = hypotheses->totals[hypothesis->property];
    return total < hypotheses->settings.report
               ? arena_printf(arena, "%s, but the total of %s is under the threshold of %s", text,
                              units_percent(total).text,
                              units_percent(hypotheses->settings.report).text)
               : arena_printf(arena, "%s, which is too little to list", text);
}

/* The outermost of the property and those that it refines whose condition fails here. */
static const char *word_failure(const struct asl_program *program, int index, int asked,
                                const void *subject, const struct asl_host *host)
{
    const struct asl_property *property = &program->properties[index];
    bool applies = asl_is_a(program, program->properties[asked].subject, property->subject);
    const char *why = applies && property->refines >= 0
                          ? word_failure(program, property->refines, asked, subject, host)
                          : NULL;
    if (why || !applies)
        return why;
    why = asl_why(program, &property->condition, subject, host);
    return why && index != asked
               ? arena_printf(host->scratch, "it refines %s, where %s", property->name, why)
               : why;
}

static struct remark show_why(struct review *review, int property, struct subject subject,
                              const struct asl_host *host)
{
    const struct hypotheses *hypotheses = &review->appraisal.hypotheses;
    const struct model *model = review->appraisal.model;
    const struct hypothesis *hypothesis = hypotheses_find(hypotheses, property, subject);
    if (hypothesis && hypothesis_holds(hypothesis))
        return (struct remark){.text = word_holding(hypotheses, hypothesis, host->scratch),
                               .order = 2 + fmax(hypothesis->severity, 0)};
    const char *why = word_failure(hypotheses->program, property, property, subject.object, host);
    if (!why)
        why = hypothesis ? "the condition is true, but the severity is unknown"
                         : "the property that it refines holds nowhere in this step";
    return (struct remark){
        .text = why,
        .order = subject.place ? fmin(place_time(model, subject.place) / model->core_time, 1) : 0};
}

remark_list review_why(struct review *review, int property)
{
    return remark_on_all(review, review->appraisal.hypotheses.program->properties[property].subject,
                         property, show_why);
}

const char *const *review_lacks(struct review *review, int property)
{
    const struct asl_program *program = review->appraisal.hypotheses.program;
    struct evidence *evidence = &review->appraisal.evidence;
    const char **reasons =
                   arena_alloc(&evidence->arena, (program->attribute_count + 1) * sizeof *reasons),
               **next = reasons;
    for (int i = 0; i < (int)program->attribute_count; i++) {
        bool read = asl_reads_has(program->query.value.reads, i) ||
                    (property >= 0 && property_reads(&program->properties[property], i));
        const char *reason =
            read ? gaps_lack(review->appraisal.binding, review->appraisal.model, i) : NULL;
        for (const char **earlier = reasons; earlier < next; earlier++)
            reason = *earlier == reason ? NULL : reason;
        if (reason)
            *next++ = reason;
    }
    return reasons;
}
