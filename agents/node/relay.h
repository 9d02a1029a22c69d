/* Questions and answers as bytes, with their moments on the engine's clock. */
#pragma once

#include "agents/node/questions.h"

/* `topic` is as in struct wire_question. */
void relay_question(struct agent *agent, const struct question *question, uint64_t topic);
void relay_answer(struct agent *agent, uint64_t node, const struct answer *answer);

/* Both return false for a malformed record. */
bool relay_read_question(const struct agent *agent, const struct wire_question *record,
                         struct question *question);
bool relay_read_answer(const struct agent *agent, const struct wire_answer *record,
                       struct answer *answer);
