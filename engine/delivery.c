#include "engine/delivery.h"

#include "base/clock.h"
#include "db/pending.h"

#include <math.h>

/* Seconds for which the database may lag behind before the run is kept elsewhere. */
static const double LONGEST_LAG = 1;
static const double HAND_OVER_SHARE = 0.02; /* of the time, that handing over may take */

struct db *delivery_begin(struct delivery *delivery, struct db_run *run, struct error *error)
{
    db_limit_patience(delivery->db, run->state == DB_RUNNING ? DB_MOMENT : delivery->patience);
    if (!delivery->delivered_at)
        delivery->delivered_at = clock_now();
    if (delivery->substitute)
        return delivery->substitute;
    if (!run->id &&
        (db_prepare(delivery->db, error) < 0 || db_add_run(delivery->db, run, error) < 0))
        return NULL;
    delivery->run = run->id;
    return delivery->db;
}

bool delivery_divert(struct delivery *delivery, struct db_run *run, struct error *error)
{
    if (run->state != DB_RUNNING) /* it has been used up */
        delivery->patience = DB_MOMENT;
    db_limit_patience(delivery->db, DB_MOMENT);
    delivery->substitute = db_open_substitute(delivery->db, run, error);
    if (delivery->substitute)
        store_move(delivery->store, delivery->substitute);
    return delivery->substitute;
}

static int hand_over(struct delivery *delivery, struct error *error)
{
    double start = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    int64_t run = db_hand_over(delivery->db, delivery->substitute, error);
    delivery->run = run > 0 ? run : delivery->run;
    delivery->behind = run <= 0;
    delivery->pending = run == 0;
    delivery->pause =
        fmax((clock_seconds(CLOCK_THREAD_CPUTIME_ID) - start) / HAND_OVER_SHARE, LONGEST_LAG);
    delivery->delivered_at = clock_now();
    return run < 0 ? -1 : 0;
}

bool delivery_end(struct delivery *delivery, struct db_run *run, int *status, struct error *error)
{
    bool due = run->state != DB_RUNNING ||
               clock_now() > delivery->delivered_at + fmax(delivery->pause, LONGEST_LAG);
    if (!delivery->substitute && *status < 0)
        return due && delivery_divert(delivery, run, error);
    if (!delivery->substitute)
        delivery->delivered_at = clock_now();
    else if (*status == 0 && due)
        *status = hand_over(delivery, error);
    return false;
}

struct db_snapshot *delivery_read(const struct delivery *delivery, const struct db_run *run)
{
    struct db_snapshot *snapshot = delivery->run && !delivery->behind
                                       ? db_read_run(delivery->db, delivery->run, NULL, NULL)
                                       : NULL;
    return snapshot || !delivery->substitute
               ? snapshot
               : db_read_run(delivery->substitute, run->id, NULL, NULL);
}
