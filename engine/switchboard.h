/* Passes the agents' questions and answers on, as records.def describes it. */
#pragma once

#include "engine/evidence.h"

/* A zeroed one with the first three fields set is ready. */
struct switchboard {
    const struct evidence *evidence;
    /* NULL for a node that is gone, or has too much queued. */
    struct link *(*link_to)(void *context, size_t node);
    void *context;
    struct table topics[2]; /* the younger first */
    double turned;          /* when those last changed places */
    double spent, refilled; /* of the budget for questions to all nodes */
};

void switchboard_free(struct switchboard *board);

/* Each returns false for a malformed record. */
bool switchboard_question(struct switchboard *board, size_t from, struct reader frame);
bool switchboard_answer(struct switchboard *board, struct reader frame);
