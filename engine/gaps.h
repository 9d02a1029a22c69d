/* Says what a search has missed, and why: unknown is not zero. */
#pragma once

#include "engine/hypotheses.h"
#include "engine/launch.h"

/* What is known of the run besides its evidence. */
struct circumstances {
    const struct launch_end *end; /* NULL while it runs */
    const char *obstacle;         /* from launch_obstacle */
    bool census_only;
    bool live;              /* a search has measured it */
    bool spans_nodes;       /* the command may have started something elsewhere */
    bool unanswered;        /* an agent did not give its last report */
    const char *unexamined; /* why calls were not examined, if the run is no search; else NULL */
};

/* Its texts are in the model's arena. */
struct gaps {
    VEC(const char *) notes;
    const char **properties; /* by property: why its total is incomplete, or NULL */
    bool *unknown;           /* by property: there is no total at all */
    bool blind;              /* so much is missing that "nothing wrong" would be a guess */
    bool interrupted;
};

struct gaps gaps_find(struct model *model, const struct hypotheses *hypotheses,
                      const struct circumstances *circumstances);

/* Why the attribute of that index was not measured, or not everywhere; else NULL. */
const char *gaps_lack(const struct binding *binding, const struct model *model, int index);
