#include "engine/settings.h"

#include "asl/eval.h"

static double constant(const struct asl_program *program, const char *name)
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
    struct settings settings = {.report = isnan(threshold) ? constant(program, "report_threshold")
                                                           : threshold,
                                .rank = constant(program, "rank_threshold"),
                                .cause = constant(program, "cause_threshold")};
    settings.place = fmin(constant(program, "place_threshold"), settings.report);
    settings.refine = fmin(constant(program, "refine_threshold"), settings.place);
    return settings;
}
