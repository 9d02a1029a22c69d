/* Gives the groups of events their turns, and makes the figures of --events. */
#include "agents/wire/counters.h"
#include "base/units.h"
#include "engine/counts.h"
#include "engine/inquiry.h"

#include <string.h>

static const double LEAST_LINE = 0.01; /* of an event's total */
enum { MOST_ON_RECORD = 64 }; /* experiments; later turns belong to the last of their group */

struct event {
    const char *name;
    int group;
    bool chosen; /* by --events */
};

struct state {
    VEC(struct event) events;
    int groups, turn, running;
    int experiments[MOST_ON_RECORD];
};

static struct event *include(struct state *state, const char *name)
{
    VEC_EACH (event, state->events)
        if (strcmp(event->name, name) == 0)
            return event;
    VEC_PUSH(state->events, (struct event){name, GROUP_NONE, false});
    return &state->events.items[state->events.count - 1];
}

static bool is_wanted(const struct desk *desk, int attribute)
{
    const struct asl_program *program = desk->hypotheses->program;
    bool wanted = false;
    for (int i = 0; i < (int)program->property_count; i++)
        wanted |= hypotheses_cover(desk->hypotheses, i) &&
                  property_reads(&program->properties[i], attribute);
    for (const struct asl_figure *figure = program->figures;
         figure < program->figures + program->figure_count; figure++) {
        const struct asl_reads *reads =
            figure->value.entry >= 0 ? &figure->value.reads : &figure->share.reads;
        for (size_t i = 0; i < reads->count; i++)
            wanted |= reads->items[i] == attribute;
    }
    return wanted && desk->hypotheses->binding->fields[attribute] == FIELD_COUNT;
}

static void send_turn(struct desk *desk, const struct state *state, int experiment, bool first)
{
    struct bytes body = {0};
    bytes_put_uint(&body, (uint64_t)experiment);
    bytes_put_uint(&body, (uint64_t)state->turn);
    for (size_t i = 0; first && i < state->events.count; i++)
        bytes_put_text(&body, state->events.items[i].name);
    desk_send(desk, &inquiry_counters, ALL_NODES, first, &body);
    bytes_free(&body);
}

static void start(struct desk *desk, void *context)
{
    struct state *state = context;
    const struct asl_program *program = desk->hypotheses->program;
    for (size_t i = 0; i < desk->options->event_count; i++)
        include(state, desk->options->events[i])->chosen = true;
    for (int i = 0; i < (int)program->attribute_count; i++) {
        if (is_wanted(desk, i) && desk->options->overhead > 0)
            include(state, program->attributes[i].argument);
        else if (is_wanted(desk, i))
            evidence_add_lack(desk->evidence, "counters",
                              desk->options->watch
                                  ? "a watch counts only totals; `sounder search` finds the places"
                                  : "--overhead 0 allows no experiment; raise it");
    }
    if (state->events.count)
        send_turn(desk, state, CENSUS_EXPERIMENT, true);
}

static int record_turn(struct desk *desk, const struct state *state)
{
    const struct asl_program *program = desk->hypotheses->program;
    struct experiment experiment = {.purpose = "counters"};
    char *names = NULL;
    VEC_EACH (event, state->events) {
        if (event->group != GROUP_ALWAYS && event->group != state->turn % state->groups)
            continue;
        xappend(&names, "%s%s", names ? ", " : "", event->name);
        for (int i = 0; i < (int)program->attribute_count; i++)
            if (is_wanted(desk, i) && strcmp(program->attributes[i].argument, event->name) == 0)
                VEC_PUSH(experiment.attributes, i);
    }
    experiment.reason =
        state->groups == 1
            ? xprintf("These events are counted from start to end: %s.", names)
            : xprintf(
                  "The events do not fit the counters at once, so group %d of %d has its turn: %s.",
                  state->turn % state->groups + 1, state->groups,
                  names ? names : "those that some nodes have left");
    int id = desk_begin(desk, &experiment);
    experiment_free(&experiment);
    free(names);
    return id;
}

static void begin_turn(struct desk *desk, struct state *state)
{
    int slot = state->turn;
    if (slot >= MOST_ON_RECORD)
        slot -= ((slot - MOST_ON_RECORD) / state->groups + 1) * state->groups;
    if (slot == state->turn)
        state->experiments[slot] = record_turn(desk, state);
    state->running = state->experiments[slot < 0 ? 0 : slot];
    send_turn(desk, state, state->running, false);
}

/* Nodes may have other CPUs, and so other groups. There are as many turns as any of them needs, and
 * the first that can count an event says in which it is on record. */
static bool hear(struct desk *desk, void *context, size_t node, struct reader body)
{
    (void)node;
    struct state *state = context;
    bool begun = state->groups;
    VEC_EACH (event, state->events) {
        int64_t group = body.size ? reader_int(&body) : GROUP_NONE;
        if (group < GROUP_ALWAYS || group >= (int64_t)state->events.count)
            continue;
        event->group = event->group == GROUP_NONE ? (int)group : event->group;
        int needed = group == GROUP_ALWAYS ? 1 : (int)group + 1;
        state->groups = needed > state->groups ? needed : state->groups;
    }
    if (state->groups && !begun)
        begin_turn(desk, state);
    return !body.failed;
}

static void plan(struct desk *desk, void *context)
{
    struct state *state = context;
    desk_end(desk, state->running);
    if (state->groups > 1 && !desk->ended) {
        state->turn++;
        begin_turn(desk, state);
    }
}

static void add_places(const struct step *step, struct count_columns columns, struct figure total,
                       figure_list *figures, struct arena *arena)
{
    TABLE_EACH (const struct place, place, step->places) {
        bool thread = strcmp(place->class, "Thread") == 0,
             region = strcmp(place->class, "ThreadSite") == 0;
        double value = thread || region || place->function
                           ? counts_at(&place->cells, &step->cells, columns).value
                           : 0;
        if (!(value > 0 && value >= LEAST_LINE * total.value))
            continue;
        struct figure figure = total;
        figure.step = step;
        figure.place = place;
        figure.value = value;
        figure.title = "";
        figure.note = arena_strdup(arena, units_percent(fmin(value / total.value, 1)).text);
        figure.superseded = thread || region;
        VEC_PUSH(*figures, figure);
    }
}

static void add_figures(struct desk *desk, void *context, figure_list *figures)
{
    struct model *model = desk->model;
    VEC_EACH (event, ((struct state *)context)->events) {
        if (!event->chosen)
            continue;
        struct count_columns columns = counts_columns(desk->evidence, event->name);
        struct figure total = {.section = "events",
                               .name = event->name,
                               .value = model->steps.count ? 0 : NAN,
                               .unit = "",
                               .title = "total",
                               .group = event->name};
        double share = 1;
        VEC_EACH (step, model->steps) {
            struct count count = counts_at(&(*step)->cells, &(*step)->cells, columns);
            total.value += count.value;
            share = fmin(share, count.share);
        }
        total.note = evidence_lack(desk->evidence, desk->evidence->columns.items[columns.count]);
        if (!total.note && isnan(total.value))
            total.note = "the run was too short for its turn";
        else if (!total.note && share < 1)
            total.note = arena_printf(&model->arena, "scaled from %s of the time",
                                      units_percent(share).text);
        VEC_PUSH(*figures, total);
        VEC_EACH (step, model->steps)
            add_places(*step, columns, total, figures, &model->arena);
    }
}

static void finish(void *context)
{
    VEC_FREE(((struct state *)context)->events);
}

const struct inquiry inquiry_counters = {.name = "counters",
                                         .size = sizeof(struct state),
                                         .start = start,
                                         .plan = plan,
                                         .hear = hear,
                                         .figures = add_figures,
                                         .finish = finish};
