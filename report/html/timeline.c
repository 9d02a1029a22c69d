/* The data of timeline.js. Times are whole nanoseconds. */
#include "report/html/html.h"

#include "base/hash.h"
#include "base/table.h"

#include <math.h>

#define append json_array_append_new

static json_int_t nanoseconds(double seconds)
{
    return fabs(seconds) < 1e9 ? llround(1e9 * seconds) : 0;
}

static uint64_t lane_key(int rank, int thread)
{
    return hash_add((uint64_t)rank, (uint64_t)thread);
}

/* The table has 1 plus each key's position in the list. Returns whether this one is new. */
static bool enlist(struct table *positions, uint64_t key, const json_t *list, json_int_t *position)
{
    json_int_t *known = table_ensure(positions, key, sizeof *known);
    bool is_new = !*known;
    *known = is_new ? (json_int_t)json_array_size(list) + 1 : *known;
    *position = *known - 1;
    return is_new;
}

static json_t *name_of(struct words *words, const struct db_span *span)
{
    const struct db_place *found = db_find_place(words->snapshot, span->place);
    struct db_place place = found ? *found : (struct db_place){0};
    place.call = span->call;
    return json_pack("[oo]", html_text(span->call ? span->call : words_function(words, &place)),
                     html_text(words_place(words, &place)));
}

void html_add_timeline(json_t *page, struct words *words, const struct db_pictures *pictures,
                       int step, const char *label)
{
    json_t *windows = json_array(), *names = json_array(), *lanes = json_array(),
           *arrows = json_array();
    struct table named = {0}, laid = {0};
    VEC_EACH (window, pictures->windows)
        if (window->step == step)
            append(windows,
                   json_pack("[II]", nanoseconds(window->start), nanoseconds(window->end)));
    VEC_EACH (span, pictures->spans) {
        json_int_t lane, name;
        if (span->step != step)
            continue;
        if (enlist(&laid, lane_key(span->rank, span->thread), lanes, &lane))
            append(lanes,
                   json_pack("{sisis[]}", "rank", span->rank, "thread", span->thread, "spans"));
        if (enlist(&named, hash_text((uint64_t)span->place, span->call), names, &name))
            append(names, name_of(words, span));
        append(json_object_get(json_array_get(lanes, (size_t)lane), "spans"),
               json_pack("[iIIII]", span->kind, name, nanoseconds(span->start),
                         nanoseconds(span->end - span->start),
                         nanoseconds(span->until - span->start)));
    }
    VEC_EACH (arrow, pictures->arrows) {
        const json_int_t *from = table_get(&laid, lane_key(arrow->sender, arrow->sending_thread)),
                         *to = table_get(&laid, lane_key(arrow->receiver, arrow->receiving_thread));
        if (arrow->step == step && from && to)
            append(arrows,
                   json_pack("[IIIII]", *from - 1, *to - 1, nanoseconds(arrow->sent),
                             nanoseconds(arrow->received - arrow->sent), (json_int_t)arrow->bytes));
    }
    bool any = json_array_size(lanes) && json_array_size(windows);
    json_t *data = json_pack("{sosososo}", "windows", windows, "names", names, "lanes", lanes,
                             "arrows", arrows);
    if (any)
        html_add(page, "timelines", html_chart(HTML("step", label), json_incref(data)));
    json_decref(data);
    table_free_values(&named);
    table_free_values(&laid);
}
