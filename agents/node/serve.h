/* The agent's loop. */
#pragma once

/* Serves the probes that come to `listener` and the engine that `contact` names, until the engine
 * hangs up. `bell` is readable when a probe has rung. */
void serve(int listener, int bell, const char *contact);
