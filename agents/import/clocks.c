/* Sets the clocks of a trace's ranks right, from the order that messages and collectives impose.
 * Each rank gets one shift for the whole trace. */
#include "agents/import/replay.h"

#include "base/hash.h"
#include "base/units.h"

#include <math.h>

static const double TOLERANCE = 1e-3; /* by which an effect may seem to precede its cause */
static const double GOOD = 100e-6;    /* an error of a shift that ends the survey */
static const double LIKELY =
    0.1; /* the most that clocks with their own zeros are taken to differ */

/* The least time that anything took from the lower rank to the higher, and back. */
struct bond {
    int low, high;
    double least[2];
    bool tight[2];
    double together, doubt; /* by how much the lower was later to leave a collective; the shorter of
                               those calls */
};

struct clocks {
    bool distrusted, settled, exact;
    double worst; /* since they were settled */
    struct table bonds;
    VEC(double) shifts;
};

struct clocks *clocks_create(void)
{
    return xcalloc(1, sizeof(struct clocks));
}

void clocks_destroy(struct clocks *clocks)
{
    table_free_values(&clocks->bonds);
    VEC_FREE(clocks->shifts);
    free(clocks);
}

void clocks_distrust(struct clocks *clocks)
{
    clocks->distrusted = true;
}

bool clocks_are_wrong(const struct clocks *clocks)
{
    return !clocks->settled && (clocks->distrusted || clocks->worst > TOLERANCE);
}

static struct bond *bond_of(struct clocks *clocks, int a, int b)
{
    struct bond fresh = {a < b ? a : b, a < b ? b : a, {INFINITY, INFINITY}, .doubt = INFINITY};
    struct bond *bond = table_ensure(
        &clocks->bonds, hash_add((uint64_t)fresh.low, (uint64_t)fresh.high), sizeof *bond);
    if (!bond->high)
        *bond = fresh;
    return bond;
}

bool clocks_order(struct replay *trace, const struct party *from, const struct party *to,
                  bool tight)
{
    struct clocks *clocks = trace->clocks;
    double transit = to->leave - from->enter;
    if (!trace->surveying) {
        if (-transit > clocks->worst)
            clocks->worst = -transit;
        return transit >= -TOLERANCE;
    }
    int a = from->location->process->rank, b = to->location->process->rank;
    struct bond *bond = a == b ? NULL : bond_of(clocks, a, b);
    if (bond && transit < bond->least[a > b]) {
        bond->least[a > b] = transit;
        bond->tight[a > b] = tight;
    }
    return true;
}

bool clocks_meet(struct replay *trace, const struct party *a, const struct party *b)
{
    bool there = clocks_order(trace, a, b, false), back = clocks_order(trace, b, a, false);
    int first = a->location->process->rank, second = b->location->process->rank;
    struct bond *bond =
        trace->surveying && first != second ? bond_of(trace->clocks, first, second) : NULL;
    double shorter = bond ? fmin(a->leave - a->enter, b->leave - b->enter) : 0;
    if (bond && shorter < bond->doubt) {
        bond->doubt = shorter;
        bond->together = first < second ? a->leave - b->leave : b->leave - a->leave;
    }
    return there && back;
}

/* What is to be added to the higher rank's clock beyond the lower one's, and how far that may be
 * off. */
struct offset {
    int low, high;
    double seconds, error;
};

/* Where the bounds are wide, the members of a collective are taken to leave it together, or else
 * the quickest small message to have needed no time. Clocks that nothing speaks against stay as
 * they are. */
static struct offset offset_of(const struct clocks *clocks, const struct bond *bond)
{
    double there = bond->least[0], back = bond->least[1];
    struct offset offset = {bond->low, bond->high, (back - there) / 2, fabs(there + back) / 2};
    int way = back < there;
    bool wrong = bond->least[way] < -TOLERANCE, met = isfinite(bond->doubt),
         narrow = offset.error < (met ? GOOD : TOLERANCE);
    if (!wrong &&
        !(clocks->distrusted && (narrow || met || (bond->tight[way] && bond->least[way] < LIKELY))))
        return (struct offset){bond->low, bond->high, 0, fmin(offset.error, 2 * LIKELY)};
    if (narrow)
        return offset;
    offset.seconds = met ? fmin(fmax(bond->together, -there), back) : way ? back : -there;
    offset.error = fmin(offset.error, met ? fmin(GOOD + bond->doubt, TOLERANCE) : LIKELY);
    return offset;
}

static int compare_errors(const void *left, const void *right)
{
    double a = ((const struct offset *)left)->error, b = ((const struct offset *)right)->error;
    return (a > b) - (a < b);
}

/* Ranks whose shifts against each other are known hang in one tree. */
struct member {
    int parent;
    double shift; /* beyond the parent's */
};

static int root_of(struct member *members, int rank)
{
    int root = rank;
    double shift = 0;
    for (; members[root].parent != root; root = members[root].parent)
        shift += members[root].shift;
    while (rank != root) {
        struct member step = members[rank];
        members[rank] = (struct member){root, shift};
        shift -= step.shift;
        rank = step.parent;
    }
    return root;
}

/* Joins the ranks by their surest bonds, up to that error. Returns whether all are joined. */
static bool join_ranks(struct replay *trace, double limit)
{
    struct clocks *clocks = trace->clocks;
    VEC(struct offset) offsets = {0};
    TABLE_EACH (const struct bond, bond, clocks->bonds)
        VEC_PUSH(offsets, offset_of(clocks, bond));
    VEC_SORT(offsets, compare_errors);
    size_t trees = trace->ranks.count;
    struct member *members = xcalloc(trees, sizeof *members);
    for (size_t i = 0; i < trees; i++)
        members[i].parent = (int)i;
    VEC_EACH (offset, offsets) {
        int low = root_of(members, offset->low), high = root_of(members, offset->high);
        if (low == high || offset->error > limit)
            continue;
        members[high] = (struct member){low, members[offset->low].shift + offset->seconds -
                                                 members[offset->high].shift};
        trees--;
    }
    clocks->shifts.count = 0;
    for (size_t i = 0; i < trace->ranks.count; i++) {
        root_of(members, (int)i);
        VEC_PUSH(clocks->shifts, members[i].shift);
    }
    free(members);
    VEC_FREE(offsets);
    return trees <= 1;
}

bool clocks_are_surveyed(struct replay *trace)
{
    return join_ranks(trace, GOOD);
}

void clocks_settle(struct replay *trace)
{
    trace->clocks->exact = join_ranks(trace, TOLERANCE);
    join_ranks(trace, INFINITY);
    trace->clocks->settled = true;
    trace->clocks->worst = 0;
}

bool clocks_were_set_right(const struct clocks *clocks)
{
    return clocks->distrusted && clocks->exact;
}

double clocks_shift(const struct clocks *clocks, int rank)
{
    return (size_t)rank < clocks->shifts.count ? clocks->shifts.items[rank] : 0;
}

void clocks_report(const struct clocks *clocks, struct link *link)
{
    double least = 0, most = 0;
    VEC_EACH (shift, clocks->shifts) {
        least = fmin(least, *shift);
        most = fmax(most, *shift);
    }
    char *text = NULL;
    if (most - least > TOLERANCE)
        xappend(&text,
                "The ranks' clocks differed by up to %s, and were set right from their messages. ",
                units_time(most - least).text);
    if (clocks->distrusted && !clocks->exact)
        xappend(&text, "Each rank's clock has its own zero, and without a barrier or the like, "
                       "waits may be off by some hundredths of a second. ");
    if (clocks->worst > TOLERANCE)
        xappend(
            &text,
            "Some messages seem to arrive up to %s before they are sent, and count as unmatched. ",
            units_time(clocks->worst).text);
    if (!text)
        return;
    text[strlen(text) - 1] = '\0';
    wire_put_note(link, &(struct wire_note){NOTE_LIMIT, text});
    free(text);
}
