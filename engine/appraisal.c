#include "engine/appraisal.h"

#include "engine/coverage.h"
#include "engine/past.h"

int appraisal_open(struct appraisal *appraisal, const struct search_options *options, struct db *db,
                   const int64_t *run, struct error *error)
{
    *appraisal = (struct appraisal){.frames = frames_create()};
    appraisal->binding = binding_create(options->program, &appraisal->evidence, error);
    appraisal->hypotheses =
        (struct hypotheses){.program = options->program,
                            .strategy = options->strategy,
                            .settings = settings_read(options->program, options->threshold),
                            .binding = appraisal->binding,
                            .past = db ? past_create(db, options->program, run) : NULL};
    return appraisal->binding ? 0 : -1;
}

void appraisal_close(struct appraisal *appraisal)
{
    past_destroy(appraisal->hypotheses.past);
    hypotheses_clear(&appraisal->hypotheses);
    model_destroy(appraisal->model);
    binding_destroy(appraisal->binding);
    frames_destroy(appraisal->frames);
    evidence_free(&appraisal->evidence);
    *appraisal = (struct appraisal){0};
}

void appraisal_clear(struct appraisal *appraisal)
{
    hypotheses_clear(&appraisal->hypotheses);
    model_destroy(appraisal->model);
    appraisal->model = NULL;
    frames_destroy(appraisal->frames);
    appraisal->frames = frames_create();
    evidence_clear(&appraisal->evidence);
}

void appraisal_evaluate(struct appraisal *appraisal, double wall_seconds)
{
    model_destroy(appraisal->model);
    appraisal->model = model_create(&appraisal->evidence, appraisal->frames, wall_seconds);
    hypotheses_evaluate(&appraisal->hypotheses, appraisal->model);
    coverage_assign(&appraisal->hypotheses, appraisal->model);
}
