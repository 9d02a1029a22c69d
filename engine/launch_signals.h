/* Within engine/: passes every signal on to a command, from a thread of its own, so that it does
 * not matter what the engine is doing. */
#pragma once

#include "engine/launch.h"

/* Blocks all signals. From now on none but SIGKILL ends this process. */
void signals_hold(void);

/* Restores the mask and the dispositions from before the first signals_hold. */
void signals_release(void);

/* Takes over the child of that pid, which must not have started its program yet. NULL on failure.
 */
struct forwarder *forwarder_create(int pid);

/* Becomes readable once the child has ended. */
int forwarder_descriptor(const struct forwarder *forwarder);

bool forwarder_has_ended(const struct forwarder *forwarder);

/* Frees it, and says how the child has ended, if it has. Later signals stay pending. */
struct launch_end forwarder_finish(struct forwarder *forwarder);
