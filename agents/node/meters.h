/* Reads the probe's meters, for the instruments that know what their counts mean. */
#pragma once

#include "agents/node/agent.h"

/* What one meter has counted since it was last read. */
struct growth {
    const struct meter *meter;
    uint64_t place;           /* of its site; the meters of all threads there share it */
    const char *call, *label; /* in the shared memory; the label may be NULL */
    double seconds;           /* from meter_spend */
    uint64_t counts[METER_COUNTS];
};

typedef void growth_handler(struct agent *agent, struct process *process,
                            const struct growth *growth);

/* Calls the handler for each meter of the class that has changed. */
void meters_read(struct agent *agent, struct process *process, const char *class,
                 growth_handler *handler);

/* The place of the meter with that index; 0 if there is none. */
uint64_t meters_place(struct agent *agent, struct process *process, uint32_t index);

/* Likewise its address; zeroed if there is none. */
struct frame meters_frame(struct agent *agent, struct process *process, uint32_t index);
