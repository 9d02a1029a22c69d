/* What a report shows beside its findings. */
#pragma once

#include "engine/hypotheses.h"

/* Its texts must live as long as the model. */
struct figure {
    const char *section, *name;
    const struct step *step; /* these three are NULL for the whole run */
    const struct rank *rank;
    const struct place *place;
    double value;              /* NaN if it is not known */
    const char *unit;          /* "s", "B", "%" for a share of one, or "" */
    const char *note;          /* advice, how it was scaled, why it is not known, or NULL */
    const char *title, *group; /* what the text calls it, and the line that it is on */
    bool superseded;           /* the short text leaves it out */
};

typedef VEC(struct figure) figure_list;

/* Adds those that the ASL program defines. */
void figures_evaluate(struct hypotheses *hypotheses, struct model *model, figure_list *figures);
void figures_evaluate_some(struct hypotheses *hypotheses, struct model *model,
                           bool (*wanted)(const struct asl_figure *), figure_list *figures);
