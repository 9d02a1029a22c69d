#include "agents/probe/chunks.h"

enum { SKIPPED = 32 };

_Thread_local int32_t chunks_to_skip;

void chunk_timed(const void *address, uint64_t enter)
{
    static _Thread_local uint64_t skipped;
    uint64_t now = ticks_now(), ticks = ticks_between(enter, now), weight = skipped + 1;
    struct meter *meter = thread_meter("omp for", CONSTRUCT_LOOP, address);
    skipped = SKIPPED / 2 + hash_add(0, now) % SKIPPED;
    chunks_to_skip = (int32_t)skipped;
    if (!meter)
        return;
    meter->counts[THREAD_CALLS] += weight;
    if (ticks >= CALM_TICKS) /* it was interrupted */
        return;
    meter->counts[THREAD_READINGS] += weight;
    meter->counts[THREAD_OVERHEAD] += ticks * weight;
    meter_spend(meter, ticks * weight);
}
