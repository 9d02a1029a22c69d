#include "engine/glimpses.h"

#include "agents/wire/glimpse.h"
#include "base/hash.h"
#include "engine/inquiry.h"
#include "engine/place_ids.h"

enum { MOST_PROCESSES = 8 * GLIMPSE_RANKS, MOST_STINTS = 1 << 16, MOST_THREADS = 16 };

static void start(struct desk *desk, void *state)
{
    (void)state;
    struct bytes body = {0};
    bytes_put_real(&body, desk->started);
    if (!desk->options->watch && desk->options->overhead > 0)
        desk_send(desk, &inquiry_glimpse, ALL_NODES, true, &body);
    bytes_free(&body);
}

const struct inquiry inquiry_glimpse = {.name = "glimpse", .start = start};

bool glimpses_take(struct evidence *evidence, size_t node, struct reader frame)
{
    struct wire_stint stint;
    if (!wire_get_stint(frame, &stint) || stint.kind > STINT_CUT ||
        !isfinite(stint.start + stint.end))
        return false;
    uint64_t key = hash_add(node, stint.process);
    if (!table_get(&evidence->stints, key) && evidence->stints.entries.count >= MOST_PROCESSES)
        return true;
    stint_list *stints = table_ensure(&evidence->stints, key, sizeof *stints);
    int oldest = glimpse_window(stint.end) - GLIMPSE_WINDOWS + 1;
    if (stints->count && glimpse_window(stints->items->end) < oldest) {
        size_t kept = 0;
        VEC_EACH (each, *stints)
            if (glimpse_window(each->end) >= oldest)
                stints->items[kept++] = *each;
        stints->count = kept;
    }
    if (stints->count < MOST_STINTS)
        VEC_PUSH(*stints, stint);
    return true;
}

struct offer {
    double moment;
    const struct rank *rank;
    uint64_t thread;
};

struct picture {
    struct db *db;
    struct table *ids;
    struct model *model;
    VEC(struct row {
        const struct rank *rank;
        const stint_list *stints;
    })
    rows;
    VEC(struct db_window) windows;
    struct table offers, threads;
};

static void find_windows(struct picture *picture, int step)
{
    double first = INFINITY, last = -INFINITY;
    VEC_EACH (row, picture->rows) {
        VEC_EACH (stint, *row->stints) {
            first = stint->kind == STINT_CUT ? first : fmin(first, stint->start);
            last = fmax(last, stint->end);
        }
    }
    int newest = glimpse_window(last);
    for (int i = newest < GLIMPSE_WINDOWS ? 0 : newest - GLIMPSE_WINDOWS + 1; i <= newest; i++) {
        struct db_window window = {step, fmax(glimpse_start(i), first),
                                   fmin(glimpse_start(i + 1), last)};
        VEC_EACH (row, picture->rows)
            VEC_EACH (stint, *row->stints)
                if (stint->kind == STINT_CUT && stint->end >= glimpse_start(i))
                    window.end = fmin(window.end, stint->end);
        struct db_window *before =
            picture->windows.count ? &picture->windows.items[picture->windows.count - 1] : NULL;
        if (before && before->end == window.start)
            before->end = window.end;
        else if (window.end > window.start)
            VEC_PUSH(picture->windows, window);
    }
}

static bool is_shown(const struct picture *picture, double start, double end)
{
    VEC_EACH (window, picture->windows)
        if (start < window->end && end > window->start)
            return true;
    return false;
}

/* A rank's further threads are numbered as they appear. */
static int thread_number(struct picture *picture, const struct rank *rank, uint64_t thread)
{
    int *count = table_ensure(&picture->threads, (uint64_t)rank, sizeof *count);
    int *number = table_ensure(&picture->threads, hash_add((uint64_t)rank, thread), sizeof *number);
    if (thread && !*number)
        *number = ++*count;
    return *number;
}

static void collect_offers(struct picture *picture, const struct row *row)
{
    VEC_EACH (stint, *row->stints) {
        struct offer *offer =
            stint->offers ? table_ensure(&picture->offers, stint->offers, sizeof *offer) : NULL;
        if (offer && (!offer->rank || stint->moment > offer->moment))
            *offer = (struct offer){stint->moment, row->rank, stint->thread};
    }
}

/* Puts the transfer's message, and returns when its partner came; NaN if not before its end. */
static double follow_transfer(struct picture *picture, const struct wire_stint *stint,
                              const struct db_span *span)
{
    const struct offer *offer = stint->awaits ? table_get(&picture->offers, stint->awaits) : NULL;
    double moment = offer ? offer->moment : stint->awaits || stint->offers ? NAN : stint->moment;
    if (!(moment <= stint->end))
        return NAN;
    if (stint->sender >= 0)
        db_put_arrow(
            picture->db,
            &(struct db_arrow){span->step, (int)stint->sender,
                               offer ? thread_number(picture, offer->rank, offer->thread) : 0,
                               span->rank, span->thread, moment, stint->end, (double)stint->bytes});
    return moment;
}

/* Samples of one function that follow each other become one span. */
static void put_sample(struct picture *picture, struct db_span *open, uint64_t *function,
                       struct db_span span, uint64_t key)
{
    if (open->step && *function == key && span.start - open->end < span.end - span.start) {
        open->end = fmax(open->end, span.end);
        return;
    }
    if (open->step)
        db_put_span(picture->db, open);
    *open = span;
    *function = key;
}

static void put_row(struct picture *picture, const struct row *row)
{
    struct db_span open[MOST_THREADS] = {0};
    uint64_t functions[MOST_THREADS] = {0};
    VEC_EACH (stint, *row->stints) {
        const struct address *address =
            table_get(&picture->model->evidence->addresses, stint->place);
        if (stint->kind > STINT_WAIT || !address || !is_shown(picture, stint->start, stint->end))
            continue;
        const struct place *site = table_get(&row->rank->step->site_at, stint->place);
        const struct frame *frame =
            site ? &site->frame : frames_of(picture->model->frames, address).items;
        struct db_span span = {row->rank->step->id,
                               row->rank->number,
                               thread_number(picture, row->rank, stint->thread),
                               (int)stint->kind,
                               id_of_path(picture->ids, (struct frame_list){frame, 1}),
                               address->call,
                               stint->start,
                               stint->end,
                               NAN};
        if (span.thread >= MOST_THREADS)
            continue;
        for (const struct wire_stint *part = stint;
             stint->kind == STINT_CALL && part < row->stints->items + row->stints->count &&
             (part == stint || part->kind == STINT_TRANSFER);
             part++)
            span.until = fmax(span.until, follow_transfer(picture, part, &span));
        span.until = span.until > span.start ? span.until : NAN;
        if (stint->kind == STINT_SAMPLE)
            put_sample(picture, &open[span.thread], &functions[span.thread], span, frame->key);
        else
            db_put_span(picture->db, &span);
    }
    for (size_t i = 0; i < MOST_THREADS; i++)
        if (open[i].step)
            db_put_span(picture->db, &open[i]);
}

void glimpses_put(struct db *db, struct table *ids, struct model *model, const struct step *step)
{
    struct picture picture = {db, ids, .model = model};
    VEC_EACH (rank, step->ranks) {
        const struct process *process = (*rank)->process;
        const stint_list *stints =
            table_get(&model->evidence->stints, hash_add(process->node, process->facts.id));
        if (stints && (*rank)->number != POOL_RANK && picture.rows.count < GLIMPSE_RANKS)
            VEC_PUSH(picture.rows, (struct row){*rank, stints});
    }
    find_windows(&picture, step->id);
    VEC_EACH (window, picture.windows)
        db_put_window(db, window);
    VEC_EACH (row, picture.rows)
        collect_offers(&picture, row);
    VEC_EACH (row, picture.rows)
        put_row(&picture, row);
    VEC_FREE(picture.rows);
    VEC_FREE(picture.windows);
    table_free_values(&picture.offers);
    table_free_values(&picture.threads);
}
