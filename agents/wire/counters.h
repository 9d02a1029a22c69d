/* What the engine and the agents say to each other about counters.
 *
 * A request to the instrument is the experiment and its turn, which picks a group. The first also
 * has the events' names, and the instrument answers it with each one's group. */
#pragma once

enum { GROUP_NONE = -1, GROUP_ALWAYS = -2 }; /* it cannot be counted; it needs no counter */

/* An event's values have its name behind the prefix. Where groups take turns, the suffix marks the
 * CPU time for which it was counted at a place, out of COUNTABLE_TIME. */
#define EVENT_PREFIX "event:"
#define SEEN_SUFFIX ":seen"
#define COUNTABLE_TIME "countable_time"
