/* Finds the cause of a wait from the agents' blame, following it through ranks that waited too. */
#pragma once

#include "engine/settings.h"
#include "engine/suspects.h"

struct verdict {
    const struct cause *cause; /* NULL if no function clearly explains enough */
    bool settled;              /* more samples would change little */
    VEC(int) experiments;
};

struct causes {
    struct model *model;
    const struct asl_program *program;
    const struct settings *settings;
    const size_t *columns; /* by attribute */
    struct table verdicts;
};

void causes_free(struct causes *causes);

/* For the waits that a pattern found at a site, on all its ranks. */
const struct verdict *cause_of_wait(struct causes *causes, const struct place *site, int pattern);

/* For a wait that the agents have shared out among call paths under that attribute. */
const struct verdict *cause_of_shares(struct causes *causes, const struct place *place,
                                      size_t column);

/* For the lead of the other ranks over the one that computes longest. */
const struct verdict *cause_of_imbalance(struct causes *causes, const struct step *step);
