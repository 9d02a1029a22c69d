#include "agents/node/timebase.h"

#include "agents/wire/ticks.h"
#include "base/clock.h"

#include <math.h>

static const double DRIFT = 20e-6; /* between two machines' clocks */

/* Of a few tries, the one that was least interrupted. */
static struct anchor take_anchor(void)
{
    struct anchor best = {0};
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = ticks_now();
        double time = clock_now();
        uint64_t span = ticks_now() - before;
        if (span < least) {
            least = span;
            best = (struct anchor){before + span / 2, time};
        }
    }
    return best;
}

void timebase_start(struct timebase *timebase)
{
    enum { READS = 200 };
    *timebase = (struct timebase){.first = take_anchor()};
    uint64_t least = UINT64_MAX;
    do {
        uint64_t before = ticks_now(), after = before;
        for (int i = 0; i < READS; i++)
            after = ticks_now();
        least = after - before < least ? after - before : least;
    } while (clock_now() < timebase->first.time + 100e-6);
    timebase_update(timebase);
    timebase->read = (double)least * timebase->tick / READS;
}

void timebase_update(struct timebase *timebase)
{
    timebase->latest = take_anchor();
    timebase->tick = (timebase->latest.time - timebase->first.time) /
                     (double)(timebase->latest.ticks - timebase->first.ticks);
}

double timebase_time(const struct timebase *timebase, uint64_t ticks)
{
    return timebase->latest.time +
           (double)(int64_t)(ticks - timebase->latest.ticks) * timebase->tick;
}

uint64_t timebase_ticks(const struct timebase *timebase, double time)
{
    return timebase->latest.ticks +
           (uint64_t)llround((time - timebase->latest.time) / timebase->tick);
}

double timebase_error(const struct timebase *timebase, double time)
{
    return timebase->measured ? timebase->error + DRIFT * fabs(time - timebase->measured)
                              : INFINITY;
}

/* The engine read its clock some time within the round trip. An old offset is kept while it is the
 * more exact one, unless the new one contradicts it: then a clock has stepped. */
void timebase_align(struct timebase *timebase, double sent, double engine, double received)
{
    double error = (received - sent) / 2, offset = engine - (sent + error);
    double old_error = timebase_error(timebase, received);
    if (error < old_error || fabs(offset - timebase->offset) > error + old_error) {
        timebase->offset = offset;
        timebase->error = error;
        timebase->measured = received;
    }
}
