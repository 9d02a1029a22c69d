#include "engine/coverage.h"

static bool is_reported_problem(const struct hypotheses *hypotheses, const bool *reported,
                                const struct hypothesis *hypothesis)
{
    return hypothesis->status == STATUS_HOLDS && reported[hypothesis->property] &&
           !hypotheses->program->properties[hypothesis->property].observation;
}

/* A reported property also counts at the places that are too small to list. */
void coverage_assign(const struct hypotheses *hypotheses, struct model *model)
{
    bool *reported =
        arena_alloc(&model->arena, hypotheses->program->property_count * sizeof *reported);
    VEC_EACH (hypothesis, hypotheses->current)
        reported[(*hypothesis)->property] |= (*hypothesis)->listed;
    VEC_EACH (each, hypotheses->current) {
        const struct hypothesis *hypothesis = *each, *above = hypothesis->parent;
        while (above && !is_reported_problem(hypotheses, reported, above))
            above = above->parent;
        if (above || !is_reported_problem(hypotheses, reported, hypothesis) ||
            !(hypothesis->severity > 0))
            continue;
        double seconds = hypothesis->severity * model->core_time;
        const struct cause *cause = hypothesis->cause;
        struct place *blamed =
            cause ? table_get(&hypothesis->step->functions, cause->path.items->key) : NULL;
        if (blamed)
            blamed->problem_time += cause->share * seconds;
        if (hypothesis->place)
            hypothesis->place->whole->problem_time += seconds;
        else if (hypothesis->subject != model)
            ((struct step *)hypothesis->step)->problem_time += seconds;
    }
    model->covered = true;
}

struct asl_value problem_time_of_place(struct model *model, const void *object)
{
    const struct place *place = object;
    return model->covered && !place->rank ? asl_number(place->problem_time) : ASL_UNKNOWN;
}

struct asl_value problem_time_of_step(struct model *model, const void *object)
{
    return model->covered ? asl_number(((const struct step *)object)->problem_time) : ASL_UNKNOWN;
}
