/* An instrument measures one kind of thing in the processes of a node, and enters its values in
 * their ledgers. It keeps its state in `states[INSTRUMENT_name]` of the agent and of each process.
 * Any of its functions may be NULL. */
#pragma once

#include "agents/node/agent.h"

/* A sample outside MPI, with its stack. */
struct sighting {
    const struct sample *sample;
    uint64_t ticks;
    const struct frame *frames; /* innermost first, the system's libraries included */
    size_t count;
    uint64_t path; /* its place; 0 when it is still to be excused */
};

struct instrument {
    /* Before the probe is answered, so before the program's main(). The agent has the ASL program
     * and the standing requests by then. */
    void (*begin)(struct agent *agent, struct process *process);
    /* Every few hundredths of a second while the process lives, after its samples. */
    void (*look)(struct agent *agent, struct process *process);
    /* Returns true for a sample that is not the program's work, and so goes into no profile. */
    bool (*excuse)(struct agent *agent, struct process *process, const struct sighting *sighting);
    /* For each sample that nobody has excused. */
    void (*sample)(struct agent *agent, struct process *process, const struct sighting *sighting);
    /* Once, when the process is seen to have ended. Its sampler and space are still there. */
    void (*end)(struct agent *agent, struct process *process);
    /* Before the ledger is sent; after the end too. */
    void (*report)(struct agent *agent, struct process *process);
    void (*release)(struct process *process);
    /* From the inquiry of the same name. Returns false if it is malformed. */
    bool (*request)(struct agent *agent, struct reader body);
};

#define INSTRUMENT(name) extern const struct instrument instrument_##name;
#include "agents/node/instruments.def"

extern const struct instrument *const instruments[INSTRUMENT_COUNT];

/* Calls one function of all instruments that have it. */
#define INSTRUMENTS_CALL(function, ...)                                                            \
    for (size_t instrument = 0; instrument < INSTRUMENT_COUNT; instrument++)                       \
        if (instruments[instrument]->function)                                                     \
    instruments[instrument]->function(__VA_ARGS__)

bool instruments_excuse(struct agent *agent, struct process *process,
                        const struct sighting *sighting);
bool instruments_request(struct agent *agent, const struct wire_request *request);
