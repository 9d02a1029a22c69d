/* The data of the load, the matrix, the flame graph and the readings. */
#include "report/html/html.h"

#include "base/table.h"
#include "base/units.h"
#include "report/names.h"

#include <math.h>
#include <string.h>

#define append json_array_append_new

enum { MOST_BINS = 128, MOST_LINES = 6, MOST_STEPS = 6 };

static json_t *real(double value)
{
    return json_real(isfinite(value) ? value : 0);
}

static double busy(const struct db_load *load)
{
    return fmax(load->lifetime - load->mpi_seconds, 0);
}

static void add_load(json_t *page, struct words *words, const struct db_pictures *pictures,
                     int step, const char *label)
{
    const struct db_load *most = NULL, *least = NULL;
    json_t *ranks = json_array();
    VEC_EACH (load, pictures->loads) {
        if (load->step != step)
            continue;
        append(ranks,
               json_pack("[iooo]", load->rank, real(busy(load)),
                         real(load->mpi_seconds - load->setup_seconds), real(load->setup_seconds)));
        most = load->rank >= 0 && (!most || busy(load) > busy(most)) ? load : most;
        least = load->rank >= 0 && (!least || busy(load) < busy(least)) ? load : least;
    }
    if (most && least && json_array_size(ranks) > 1)
        html_add(
            page, "loads",
            html_chart(
                HTML("step", label, "summary",
                     words_format(
                         words,
                         "Rank %d spends the most time outside MPI, %s, and rank %d the least, %s.",
                         most->rank, words_time(words, busy(most)), least->rank,
                         words_time(words, busy(least)))),
                json_incref(ranks)));
    json_decref(ranks);
}

static void add_matrix(json_t *page, struct words *words)
{
    int size = words->snapshot->run.ranks;
    const struct db_traffic *most = NULL;
    VEC_EACH (pair, words->snapshot->messages) {
        size = (int)fmax(size, fmax(pair->from, pair->to) + 1);
        most = !most || pair->bytes > most->bytes ? pair : most;
    }
    if (!most)
        return;
    int bin = (size + MOST_BINS - 1) / MOST_BINS;
    json_int_t(*sums)[2] = xcalloc((size_t)MOST_BINS * MOST_BINS, sizeof *sums);
    VEC_EACH (pair, words->snapshot->messages) {
        if (pair->from < 0 || pair->to < 0)
            continue;
        json_int_t *sum = sums[pair->from / bin * MOST_BINS + pair->to / bin];
        sum[0] += pair->count;
        sum[1] += pair->bytes;
    }
    json_t *cells = json_array();
    for (int i = 0; i < MOST_BINS * MOST_BINS; i++)
        if (sums[i][0])
            append(cells,
                   json_pack("[iiII]", i / MOST_BINS, i % MOST_BINS, sums[i][0], sums[i][1]));
    free(sums);
    json_object_set_new(
        page, "matrix",
        html_chart(HTML("summary",
                        words_format(words, "Most goes from rank %d to rank %d: %s in %s.",
                                     most->from, most->to, units_bytes((double)most->bytes).text,
                                     words_count(words, (size_t)most->count, "message"))),
                   json_pack("{sisiso}", "size", size, "bin", bin, "cells", cells)));
}

/* Each way is its seconds, whether it ends in a call, and its names from the outside in. */
static void add_flame(json_t *page, struct words *words, const struct db_pictures *pictures,
                      int step, const char *label)
{
    json_t *ways = json_array();
    VEC_EACH (way, pictures->ways) {
        if (way->step != step)
            continue;
        json_t *names = json_array();
        const struct db_place *place = db_find_place(words->snapshot, way->place);
        if (way->call || !place)
            append(names, html_text(way->call ? way->call : "small paths"));
        for (int i = 0; place && i < DB_DEPTH;
             i++, place = db_find_place(words->snapshot, place->parent))
            json_array_insert_new(names, 0,
                                  html_text(place->function || !place->object
                                                ? words_function(words, place)
                                                : names_last_part(place->object)));
        append(ways, json_pack("[obo]", real(way->seconds), way->call != NULL, names));
    }
    if (json_array_size(ways))
        html_add(page, "flames", html_chart(HTML("step", label), json_incref(ways)));
    json_decref(ways);
}

static int compare_peaks(const void *left, const void *right)
{
    const struct table_entry *a = left, *b = right;
    double first = *(const double *)a->value, second = *(const double *)b->value;
    return (first < second) - (first > second);
}

/* A line that a reading lacks has had no more than before. */
static json_t *series_of(const struct db_reading *first, const struct db_reading *end, int place)
{
    json_t *values = json_array();
    double value = 0;
    for (const struct db_reading *reading = first; reading < end; reading++) {
        value = reading->place == place ? reading->value : value;
        if (reading + 1 == end || reading[1].slot != reading->slot)
            append(values, real(value));
    }
    return values;
}

static json_t *event_of(struct words *words, const struct db_reading *first,
                        const struct db_reading *end)
{
    struct table peaks = {0};
    json_t *moments = json_array(), *lines = json_array();
    for (const struct db_reading *reading = first; reading < end; reading++) {
        if (reading->place)
            *(double *)table_ensure(&peaks, (uint64_t)reading->place, sizeof(double)) =
                reading->value;
        if (reading + 1 == end || reading[1].slot != reading->slot)
            append(moments, real(reading->moment));
    }
    VEC_SORT(peaks.entries, compare_peaks);
    for (size_t i = 0; i < peaks.entries.count && i < MOST_LINES; i++) {
        int place = (int)peaks.entries.items[i].key;
        append(lines,
               json_pack("{soso}", "name",
                         html_text(words_place(words, db_find_place(words->snapshot, place))),
                         "values", series_of(first, end, place)));
    }
    table_free_values(&peaks);
    return json_pack("{sosososo}", "name", html_text(first->event), "moments", moments, "lines",
                     lines, "totals", series_of(first, end, 0));
}

static void add_readings(json_t *page, struct words *words, const struct db_pictures *pictures)
{
    json_t *events = json_array();
    const struct db_reading *first = pictures->readings.items;
    VEC_EACH (reading, pictures->readings) {
        if (reading + 1 < pictures->readings.items + pictures->readings.count &&
            strcmp(reading[1].event, first->event) == 0)
            continue;
        if (reading->slot != first->slot)
            append(events, event_of(words, first, reading + 1));
        first = reading + 1;
    }
    if (json_array_size(events))
        json_object_set_new(page, "readings", html_chart(json_object(), json_incref(events)));
    json_decref(events);
}

void html_add_charts(json_t *page, struct words *words, const struct db_pictures *pictures)
{
    VEC_EACH (step, words->snapshot->steps) {
        size_t larger = 0;
        VEC_EACH (other, words->snapshot->steps)
            larger += other->core_seconds > step->core_seconds;
        if (larger >= MOST_STEPS)
            continue;
        const char *label = words->snapshot->steps.count > 1
                                ? words_format(words, "Step %d: %s", step->id,
                                               step->program ? names_last_part(step->program) : "?")
                                : NULL;
        html_add_timeline(page, words, pictures, step->id, label);
        add_load(page, words, pictures, step->id, label);
        add_flame(page, words, pictures, step->id, label);
    }
    add_matrix(page, words);
    add_readings(page, words, pictures);
}
