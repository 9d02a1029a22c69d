/* Names places by keys that are the same on every node, and tells the engine of each once. */
#pragma once

#include "agents/node/agent.h"

/* True the first time for each key. */
bool place_is_news(struct agent *agent, uint64_t key);

/* The object may be NULL. */
void place_tell_object(struct agent *agent, const struct object *object);

/* Returns the key of the place, whose `key` and `object` it fills in. The object may be NULL. */
uint64_t place_tell(struct agent *agent, const struct object *object, struct wire_place place);

/* Where within the system's libraries the time goes is of no use, and would multiply the paths. So
 * their innermost frames become one without an address: the vDSO, or else the library that the user
 * called. Returns that frame's index, at which the path starts. */
size_t fold_system(struct frame *frames, size_t count);

/* The key of the call path; the frames are innermost first. */
uint64_t place_of_path(struct agent *agent, const struct frame *frames, size_t count);

/* The site with that index in the process's census, which must exist. It moves when others come. */
struct site *place_site(struct agent *agent, struct process *process, uint32_t index);

/* Sends a note unless the same one was sent before. */
void tell_once(struct agent *agent, enum note_kind kind, const char *text);

/* Says once why an attribute, or all of a measurement, is not measured. */
void tell_lack(struct agent *agent, const char *name, const char *reason);
