/* Within asl/: the evaluator's state, for those that run single nodes. */
#pragma once

#include "asl/code.h"

/* One variable of a routine. */
struct slot {
    struct asl_value value;
    bool ready; /* a LET's value has been computed */
};

struct machine {
    struct asl_host host;
    const struct asl_program *program;
    struct table *results; /* NULL if none are kept */
};

/* `slots` holds the variables of the node's routine. */
struct asl_value asl_run(const struct asl_node *node, struct slot *slots, const struct machine *m);

/* Fills `inner`, which has room for the callee's variables, with a call's arguments. */
void asl_pass_arguments(const struct asl_node *call, struct slot *slots, struct slot *inner,
                        const struct machine *m);

/* As asl_why. */
const char *asl_why_not(const struct asl_node *node, struct slot *slots, const struct machine *m);
