/* Names places by keys that are the same on every node, and tells the engine of each once. */
#pragma once

#include "agents/node/agent.h"

/* The key of the call path; the frames are innermost first. */
uint64_t place_of_path(struct agent *agent, const struct frame *frames, size_t count);

/* The site with that index in the process's census, which must exist. It moves when others come. */
struct site *place_site(struct agent *agent, struct process *process, uint32_t index);

const char *call_name(uint32_t id);
enum call_kind call_kind(uint32_t id);

/* Sends a note unless the same one was sent before. */
void tell_once(struct agent *agent, enum note_kind kind, const char *text);
