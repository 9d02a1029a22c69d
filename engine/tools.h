/* Runs other tools in further launches, and enters what they find at the places of the search. */
#pragma once

#include "engine/appraisal.h"
#include "engine/planner.h"

/* Returns false unless a hypothesis or a figure needs an attribute of the tool. The experiment gets
 * no id. */
bool tool_plan(const struct tool *tool, const struct appraisal *appraisal,
               struct experiment *experiment);

/* Says why its attributes are not measured. */
void tool_fail(const struct tool *tool, struct evidence *evidence, const char *reason);

/* Each of its attributes gets values or a reason. Returns false if a signal has asked to stop. */
bool tool_run(const struct tool *tool, struct appraisal *appraisal, char *const *command,
              int experiment);

/* tools_launch.c: runs the tool's command, with its output in the folder. Sets *stopped after a
 * signal. */
int tool_launch(const struct tool *tool, const struct model *model, char *const *command,
                const char *folder, bool *stopped, struct error *error);
