/* Questions about what another rank did, and their answers. A question for a rank on another node
 * goes through the engine; either way, the agent that has the rank holds it until the call has
 * happened. */
#pragma once

#include "agents/node/agent.h"

enum question_kind {
    ASK_SEND,    /* the call that started a message */
    ASK_RECEIPT, /* the call that completed its receipt */
    ASK_MEMBERS, /* the calls that started a collective */
    ASK_HOLDERS, /* the ranks that held a lock which a call needed */
    ASK_BLAME,   /* to add the late side of a wait to the blame */
    ASK_KINDS,
};

/* Moments are in this node's ticks, and converted on the way. */
struct question {
    enum question_kind kind;
    uint64_t ticket; /* the asker's, for the answer */
    uint64_t world;
    int rank; /* who is asked; NO_RANK for all members of `record`'s communicator */
    int asker;
    struct record record; /* the asker's half */
    /* ASK_BLAME */
    uint64_t late, since; /* when the late rank entered; the waiting one's last synchronisation */
    uint8_t activity;
    uint64_t wait;   /* a duration */
    uint32_t weight; /* of this wait among others: the rate of its samples over the census's */
    struct wire_blame blame;
};

/* A call on another rank. */
struct partner {
    int rank; /* NO_RANK if there is none */
    uint32_t call;
    uint8_t activity;
    uint64_t enter, leave, posted;
    uint64_t error; /* the ticks by which those may be off */
};

struct answer {
    uint64_t ticket;
    int found;            /* how many ranks it speaks for; 0 if the call was lost */
    struct partner first; /* the other half; the last member; for ASK_BLAME, `enter` is "since" */
    struct partner root;
    uint64_t held; /* ASK_HOLDERS: for how many ticks of the call; `first` is the last release */
};

typedef void answer_handler(struct agent *agent, const struct answer *answer);

/* It lasts as long as the agent's process. */
struct questions *questions_create(answer_handler *handler);

/* The answer comes later, never from within this call. It may never come. */
void question_ask(struct agent *agent, const struct question *question);

/* Answers the questions that can be answered now. */
void questions_serve(struct agent *agent);

/* Take in what the engine passed on; false if it is malformed. */
bool question_received(struct agent *agent, const struct wire_question *question);
bool answer_received(struct agent *agent, const struct wire_answer *answer);

/* How long a question is held. */
double questions_patience(const struct agent *agent);
