#include "engine/inquiry.h"

#include "base/clock.h"
#include "engine/server.h"
#include "engine/store.h"

static const struct inquiry *const inquiries[] = {
    &inquiry_counters, &inquiry_entries, &inquiry_timeline, &inquiry_glimpse, &inquiry_lab};

static double elapsed(const struct desk *desk)
{
    return desk->started ? clock_now() - desk->started : 0;
}

int desk_begin(struct desk *desk, struct experiment *experiment)
{
    experiment->id = ++desk->planner->last_id;
    store_experiment(desk->store, experiment, elapsed(desk));
    return experiment->id;
}

void desk_end(struct desk *desk, int experiment)
{
    store_experiment_end(desk->store, experiment, elapsed(desk), 0);
}

void desk_send(struct desk *desk, const struct inquiry *inquiry, long node, bool standing,
               const struct bytes *body)
{
    server_request(desk->server, node, standing,
                   &(struct wire_request){inquiry->name, wire_blob(body)});
}

static bool hear(void *context, size_t node, const struct wire_request *request)
{
    struct desk *desk = context;
    for (size_t i = 0; desk->states && request->name && i < COUNT_OF(inquiries); i++)
        if (inquiries[i]->hear && strcmp(inquiries[i]->name, request->name) == 0)
            return inquiries[i]->hear(desk, desk->states[i], node, request->body);
    return false;
}

void inquiries_start(struct desk *desk)
{
    desk->states = xcalloc(COUNT_OF(inquiries), sizeof *desk->states);
    server_listen(desk->server, hear, desk);
    for (size_t i = 0; i < COUNT_OF(inquiries); i++) {
        desk->states[i] = xcalloc(1, inquiries[i]->size);
        if (inquiries[i]->start)
            inquiries[i]->start(desk, desk->states[i]);
    }
}

void inquiries_plan(struct desk *desk)
{
    for (size_t i = 0; i < COUNT_OF(inquiries); i++)
        if (inquiries[i]->plan)
            inquiries[i]->plan(desk, desk->states[i]);
}

void inquiries_figures(struct desk *desk, figure_list *figures)
{
    for (size_t i = 0; i < COUNT_OF(inquiries); i++)
        if (inquiries[i]->figures)
            inquiries[i]->figures(desk, desk->states[i], figures);
}

void inquiries_end(struct desk *desk)
{
    for (size_t i = 0; i < COUNT_OF(inquiries); i++)
        if (inquiries[i]->end)
            inquiries[i]->end(desk, desk->states[i]);
}

void inquiries_finish(struct desk *desk)
{
    for (size_t i = 0; desk->states && i < COUNT_OF(inquiries); i++) {
        if (inquiries[i]->finish)
            inquiries[i]->finish(desk->states[i]);
        free(desk->states[i]);
    }
    free(desk->states);
    desk->states = NULL;
}
