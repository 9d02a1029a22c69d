/* What the two halves of the instrument `entries` share: entries.c counts what --focus names, and
 * entries_window.c the calls of suspects. */
#pragma once

#include "agents/node/instruments.h"
#include "agents/node/shadows.h"

/* A function or a loop that has a counter. */
struct counted {
    const struct object *object;
    uint64_t start, end; /* in the binary */
    uint64_t place;
    uint32_t counter, experiment;
    bool loop;
    bool suspect;  /* it is counted in windows, at its calls */
    size_t binary; /* of one that is not: the index of its shadow */
};

/* A call that leads through the shadow while the window is open. */
struct led_call {
    struct frame last_byte;
    size_t binary, counted;
    uint8_t original;
};

struct entries {
    shaded_list binaries;
    VEC(struct counted) counted; /* by counter */
    struct table stubs; /* the counted function of each target that has one in a shadow, plus one */
    VEC(struct led_call) calls; /* of the latest window */
    uint64_t opened, closed;    /* that window, in ticks; the second is 0 while it is open */
};

/* Returns NULL if no counter is left. It moves when others come. */
struct counted *entries_add(struct agent *agent, struct process *process, struct counted counted,
                            uint64_t named_after);

/* Takes the rest of a request ENTRIES_WINDOW. */
void entries_open_window(struct agent *agent, struct process *process, uint32_t experiment,
                         struct reader *body);
/* Closes the window if it is due, or `now`. */
void entries_tend_window(struct agent *agent, struct process *process, bool now);
void entries_sample_window(struct process *process, const struct sighting *sighting);

/* Where in the program a thread is that is at `pc`; 0 in the code that counts. */
uint64_t entries_origin(const struct process *process, uint64_t pc);
