/* Records one-sided calls. A post is a notice to each origin and a completion one to each target,
 * which are numbered like messages. The caller holds the rank's lock; `window` may be NULL. */
#pragma once

#include "agents/probe/mpi/messages.h"

enum { ALL_TARGETS = INT32_MAX };

void window_posted(struct call *call, struct comm *window, MPI_Group origins);
void window_started(struct call *call, struct comm *window, MPI_Group targets);
void window_completed(struct call *call, struct comm *window);
void window_awaited(struct call *call, struct comm *window);

void window_locked(struct call *call, struct comm *window, int target, bool exclusive);
void window_flushed(struct call *call, struct comm *window, int target);
void window_unlocked(struct call *call, struct comm *window, int target);

void window_accessed(struct call *call, struct comm *window, int target, uint64_t sent,
                     uint64_t received);
