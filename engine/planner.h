/* Decides what to measure next, from the attributes that the hypotheses read and lack. */
#pragma once

#include "engine/hypotheses.h"

struct experiment {
    int id;
    const char *purpose;
    char *reason;
    VEC(int) attributes; /* that an inquiry measures */
    VEC(int) patterns;
    VEC(int) causes;                  /* patterns whose cause is traced */
    VEC(const struct place *) places; /* none for everywhere; valid while the model is */
    double seconds, hertz;
    int quota;
    bool past; /* it looks at calls that have already been made */
};

struct planner {
    const struct hypotheses *hypotheses;
    double overhead;
    struct table history; /* of what was asked for, by site and pattern */
    int last_id;
    bool closing; /* a closing experiment has been planned */
};

/* What the search has cost so far. */
struct spending {
    double census, rest; /* core-seconds: in the probe's wrappers, and for all else */
    double calls, examined;
};

void planner_free(struct planner *planner);
void experiment_free(struct experiment *experiment);

/* By what share the spending is over the budget; negative while there is room. */
double planner_debt(const struct planner *planner, const struct model *model,
                    struct spending spending);

/* Whether any clause of the property may read the attribute. */
bool property_reads(const struct asl_property *property, int attribute);

/* The experiment that runs from start to end. */
struct experiment planner_census(struct planner *planner);

/* The standing order for long calls: all that the covered properties could come to ask for, since a
 * wait that happens once cannot be asked for again. Returns false if there is none. */
bool planner_long_calls(struct planner *planner, struct experiment *experiment);

/* Returns false if nothing is worth measuring now. With `closing`, the program has ended: what is
 * still in the rings costs it nothing, and there will be no other chance. */
bool planner_next(struct planner *planner, const struct model *model, struct spending spending,
                  bool closing, struct experiment *experiment);
