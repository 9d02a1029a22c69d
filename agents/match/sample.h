/* A bounded, even sample of a site's matched calls, kept for patterns that are written later. */
#pragma once

#include "agents/match/patterns.h"
#include "agents/match/tally.h"
#include "agents/wire/wire.h"

/* A zeroed one is empty. */
struct call_sample {
    struct sample_stratum *strata[STRATA];
};

void call_sample_free(struct call_sample *sample);

/* Each stratum keeps fewer calls, the more ranks there are. */
void call_sample_offer(struct call_sample *sample, unsigned stratum, const struct event_call *call,
                       size_t ranks);

/* Sends each stratum that has calls, with the census that they stand for. */
void call_sample_report(const struct call_sample *sample, const struct extent census[STRATA],
                        struct wire_sample record, struct link *link);

/* Runs a pattern on a record's calls, and scales what it finds. Without a call that gives a known
 * value, all of the record's time is `blind`. */
struct estimate call_sample_replay(struct patterns *patterns, int pattern, bool is_time,
                                   const struct wire_sample *record);
