/* Decides from an application's history whether tonight is a change. */
#pragma once

#include "asl/program.h"
#include "db/nights.h"

/* The constants of library/history.asl. */
struct judge_rules {
    double least, sensitivity, certainty;
    size_t nights, runs;
};

struct judge_rules judge_rules_of(const struct asl_program *program);

struct judgement {
    size_t more; /* runs that it wants first; then the rest is a guess */
    enum night_status status;
    double value, baseline, slowdown;
    const struct db_night *since;   /* the first night with this change; NULL for tonight */
    const struct db_night *typical; /* of the baseline, with a run that can be compared; or NULL */
};

/* `values` are tonight's, and positive. With `maximize`, a lower one is the slower. */
struct judgement judge(const struct judge_rules *rules, const night_list *history,
                       const double *values, size_t count, bool maximize);
