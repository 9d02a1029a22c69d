/* What the engine and the agents say to each other about counters.
 *
 * A request to the instrument is the experiment and its turn, which picks a group. The first also
 * has the events' names, and the instrument answers it with each one's group. */
#pragma once

enum { GROUP_NONE = -1, GROUP_ALWAYS = -2 }; /* it cannot be counted; it needs no counter */

/* An event's values have its name behind the prefix. The suffixes mark the CPU time at a place, out
 * of COUNTABLE_TIME, for which it was counted, and which was on nodes that lack it. */
#define EVENT_PREFIX "event:"
#define SEEN_SUFFIX ":seen"
#define LACKED_SUFFIX ":lacked"
#define COUNTABLE_TIME "countable_time"

/* Values of a process: the CPU time that no timer covered, and the threads to which the kernel has
 * refused one. The reason is a lack of the second's name. */
#define UNSAMPLED_TIME "unsampled_time"
#define REFUSED_THREADS "refused_threads"
