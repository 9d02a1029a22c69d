#include "engine/settings.h"

#include "asl/eval.h"

double settings_constant(const struct asl_program *program, const char *name)
{
    int index = asl_find_constant(program, name);
    if (index < 0)
        return 0;
    struct arena scratch = {0};
    struct asl_value value = asl_eval(program, &program->constants[index].value, NULL,
                                      &(struct asl_host){.scratch = &scratch});
    arena_free(&scratch);
    return value.known ? value.number : 0;
}

struct settings settings_read(const struct asl_program *program, double threshold)
{
    struct settings settings = {
        .report = isnan(threshold) ? settings_constant(program, "report_threshold") : threshold,
        .rank = settings_constant(program, "rank_threshold"),
        .cause = settings_constant(program, "cause_threshold")};
    settings.most_single =
        fmin(fmax(settings_constant(program, "most_single_ranks"), 1), INT32_MAX);
    settings.sample = fmin(fmax(settings_constant(program, "sampled_ranks"), 1), INT32_MAX);
    settings.place = fmin(settings_constant(program, "place_threshold"), settings.report);
    settings.refine = fmin(settings_constant(program, "refine_threshold"), settings.place);
    return settings;
}
