/* Puts a hypothesis into words for the database, from which `explain` shows it. */
#pragma once

#include "db/record.h"
#include "engine/hypotheses.h"

/* "Class.name" */
const char *attribute_title(const struct asl_program *program, int attribute, struct arena *arena);

/* Why it has its status, as a phrase. */
const char *word_reason(const struct hypotheses *hypotheses, struct model *model,
                        const struct hypothesis *hypothesis);

/* Fills the record's status, reason and inputs, from the model's arena. With `final`, what is still
 * open has stayed unmeasured. */
void word_hypothesis(const struct hypotheses *hypotheses, struct model *model,
                     const struct hypothesis *hypothesis, bool final, struct db_hypothesis *record);

/* The text of a TUNE clause as the database has it; NULL stays NULL. */
const char *word_settings(const char *tune, struct arena *arena);
