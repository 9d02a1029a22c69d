/* Estimates what it costs to hand out the chunks of a loop. A chunk may take nanoseconds, so only
 * one request in about 32 is timed. */
#pragma once

#include "agents/probe/team.h"

extern PRIVATE _Thread_local int32_t chunks_to_skip;

HOT bool chunk_is_skipped(void)
{
    return --chunks_to_skip >= 0;
}

/* After a request that began at `enter`. */
void chunk_timed(const void *address, uint64_t enter);
