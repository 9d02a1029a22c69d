/* The page of the nightly campaigns: each application's history, with its change points. */
#include "report/html/html.h"

#include "base/embed.h"
#include "report/document.h"
#include "report/nightly.h"

#include <math.h>
#include <string.h>

EMBED(html_nights_page, "report/html/nights.html");

static bool is_same_history(const struct db_night *a, const struct db_night *b)
{
    return strcmp(a->application, b->application) == 0 && strcmp(a->partition, b->partition) == 0 &&
           strcmp(a->objective, b->objective) == 0;
}

/* A change that goes on is marked on the night that first showed it. */
static const char *change_at(const struct db_night *night, const struct db_night *before)
{
    bool changed = night->status == NIGHT_REGRESSION || night->status == NIGHT_FASTER;
    if (changed && (!before || before->status != night->status || before->accepted))
        return night->status == NIGHT_FASTER ? "faster" : "slower";
    return night->accepted ? "accepted" : NULL;
}

static json_t *night_of(struct words *words, const struct db_night *night)
{
    json_t *object =
        HTML("date", words_moment(words, night->started), "status", night_statuses[night->status],
             "summary", night_summary(&words->arena, night), "cause", night->cause, "since",
             night->since < night->started ? words_moment(words, night->since) : NULL);
    for (char *rest = arena_strdup(&words->arena, night->changes), *line;
         (line = strsep(&rest, "\n")) && *line;)
        html_add(object, "changes", html_text(line));
    return object;
}

static void add_history(json_t *page, struct words *words, const struct db_night *first,
                        const struct db_night *last)
{
    json_t *history = html_add(page, "histories", night_of(words, last)), *points = json_array();
    html_set(history, "name", night_title(&words->arena, last));
    html_set(history, "nights", words_count(words, (size_t)(last - first + 1), "night"));
    const struct db_night *before = NULL;
    for (const struct db_night *night = first; night <= last; night++) {
        const char *change = change_at(night, before);
        json_t *point = night_of(words, night);
        html_set(point, "change", change);
        if (change || night->status == NIGHT_FAILED)
            html_add(history, "events", json_copy(point));
        json_object_set_new(point, "value", document_real(night->value));
        json_object_set_new(point, "baseline", document_real(night->baseline));
        json_array_append_new(points, point);
        before = isnan(night->value) ? before : night;
    }
    html_chart(history,
               json_pack("{soso}", "objective", html_text(last->objective), "nights", points));
}

void html_nights(FILE *out, const night_list *nights)
{
    static const enum night_status order[] = {NIGHT_REGRESSION, NIGHT_FAILED, NIGHT_NOT_RUN,
                                              NIGHT_FASTER,     NIGHT_OK,     NIGHT_LEARNING};
    struct words words = {.options = &(struct report_options){0}};
    json_t *page = HTML("title", "Sounder nightly campaigns");
    size_t counts[COUNT_OF(order)] = {0}, all = 0;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        const struct db_night *first = nights->items;
        VEC_EACH (night, *nights) {
            if (night + 1 < nights->items + nights->count && is_same_history(night, night + 1))
                continue;
            if (night->status == order[i]) {
                add_history(page, &words, first, night);
                counts[night->status]++;
                all++;
            }
            first = night + 1;
        }
    }
    html_set(page, "verdict",
             words_format(&words, "%s in %s on the last night; %zu failed, %zu not run.",
                          words_count(&words, counts[NIGHT_REGRESSION], "regression"),
                          words_count(&words, all, "application"), counts[NIGHT_FAILED],
                          counts[NIGHT_NOT_RUN]));
    html_write(out, html_nights_page, page);
    arena_free(&words.arena);
}
