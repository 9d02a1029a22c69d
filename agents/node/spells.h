/* Reads the probe's log of what threads did. */
#pragma once

#include "agents/node/agent.h"

/* A zeroed one is at the start of the log. */
struct spell_cursor {
    uint64_t position;
    uint64_t lost; /* spells that were overwritten before they were read */
};

/* Copies out the next spell; false if there is none yet. */
bool spells_next(const struct process *process, struct spell_cursor *cursor,
                 struct thread_spell *spell);
