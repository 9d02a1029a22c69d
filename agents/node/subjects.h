/* The calls under examination: each is copied from its ring, waits for its partners, and is then
 * given to the order's patterns. */
#pragma once

#include "agents/node/questions.h"

/* One transfer of a subject, with its other half. */
struct part {
    struct record record;
    bool later; /* it belongs to a call that follows the subject */
    bool open;  /* its question is not answered */
    int found;
    struct partner first, root;
    uint64_t held; /* ticks for which others held its lock */
};

struct subject {
    uint64_t world;
    int rank;
    uint64_t position;
    struct order *order;
    VEC(struct part) parts; /* the first is the call's own first record */
    size_t open;
    bool awaits_later;
    uint64_t cursor; /* how far later messages were looked for */
    double began;
    /* Once it is matched: */
    VEC(struct question) blames;
};

/* It lasts as long as the agent's process. */
struct subjects *subjects_create(void);

/* Starts examining the call whose first record is at that position, unless it is gone. Returns how
 * many records it has. */
size_t subject_add(struct agent *agent, struct order *order, struct process *process,
                   uint64_t position);

/* An answer_handler. */
void subjects_answer(struct agent *agent, const struct answer *answer);

/* Evaluates the subjects that have all their answers, or have waited long enough. */
void subjects_settle(struct agent *agent);

/* How many are not done; with `order`, only of that order. */
size_t subjects_pending(const struct agent *agent, const struct order *order);
