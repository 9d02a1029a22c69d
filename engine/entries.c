/* Has the entries counted of what --focus names, and of the functions whose calls a hypothesis
 * lacks. */
#include "engine/inquiry.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/units.h"
#include "engine/shapes.h"

#include <string.h>

static const double WINDOW = 0.1; /* seconds, after which the agents have closed theirs */
enum { MOST_SUSPECTS = 8, MOST_CALLS = 16, FIRST_LOOKS = 2, LOOKS = 5 };

struct state {
    int calls;         /* the attribute */
    int focus, window; /* the experiments that are running */
    double opened;
    struct table looks; /* by function */
    struct table found; /* the names of --focus that an agent has found */
};

static bool is_read(const struct hypotheses *hypotheses, int attribute)
{
    for (int i = 0; i < (int)hypotheses->program->property_count; i++)
        if (hypotheses_cover(hypotheses, i) &&
            property_reads(&hypotheses->program->properties[i], attribute))
            return true;
    return false;
}

static void start(struct desk *desk, void *context)
{
    struct state *state = context;
    const struct asl_program *program = desk->hypotheses->program;
    const struct search_options *options = desk->options;
    state->calls = asl_find_attribute(program, asl_find_class(program, "Function"), "calls");
    if (!options->focus_count &&
        !(options->overhead > 0 && is_read(desk->hypotheses, state->calls)))
        return;
    if (options->focus_count) {
        struct experiment experiment = {
            .purpose = "entries",
            .reason = xstrdup("--focus asks for exact counts, so they are taken from the start.")};
        VEC_PUSH(experiment.attributes,
                 asl_find_attribute(program, asl_find_class(program, "Counted"), "entries"));
        state->focus = desk_begin(desk, &experiment);
        experiment_free(&experiment);
    }
    struct bytes body = {0};
    bytes_put_uint(&body, ENTRIES_FOCUS);
    bytes_put_uint(&body, (uint64_t)state->focus);
    for (size_t i = 0; i < options->focus_count; i++)
        bytes_put_text(&body, options->focus[i]);
    desk_send(desk, &inquiry_entries, ALL_NODES, true, &body);
    bytes_free(&body);
}

static bool hear(struct desk *desk, void *context, size_t node, struct reader body)
{
    (void)node;
    const char *name = reader_text(&body), *failure = reader_text(&body);
    if (body.failed || !name)
        return false;
    table_put(&((struct state *)context)->found, hash_text(0, name), context);
    char *note = failure ? xprintf("--focus %s was not counted, or not in all its copies: %s.",
                                   name, failure)
                         : NULL;
    if (note)
        evidence_note(desk->evidence, NOTE_LIMIT, note);
    free(note);
    return true;
}

static bool lacks_calls(const struct state *state, const struct hypothesis *hypothesis)
{
    for (size_t i = 0; i < hypothesis->deciding && hypothesis->status == STATUS_OPEN; i++) {
        const struct reading *reading = &hypothesis->readings[i];
        if (reading->attribute == state->calls && !reading->value.known &&
            reading->object == hypothesis->place)
            return true;
    }
    return false;
}

static bool put_suspect(struct bytes *body, struct model *model, const struct place *function)
{
    struct callee callee = shapes_callee(model, function);
    size_t count = callee.calls.count < MOST_CALLS ? callee.calls.count : MOST_CALLS;
    if (count) {
        const uint64_t head[] = {callee.address->object, callee.start, callee.size, count};
        for (size_t i = 0; i < COUNT_OF(head); i++)
            bytes_put_uint(body, head[i]);
    }
    for (size_t i = 0; i < count; i++) {
        bytes_put_uint(body, callee.calls.items[i]->object);
        bytes_put_uint(body, callee.calls.items[i]->offset);
    }
    VEC_FREE(callee.calls);
    return count;
}

static void open_window(struct desk *desk, struct state *state)
{
    struct model *model = desk->model;
    const struct settings *settings = &desk->hypotheses->settings;
    struct experiment experiment = {.purpose = "entries"};
    struct bytes suspects = {0}, body = {0};
    VEC(struct hypothesis *) asking = {0};
    VEC_EACH (entry, desk->hypotheses->current) {
        const struct place *function = (*entry)->place;
        if (!lacks_calls(state, *entry) || experiment.places.count == MOST_SUSPECTS)
            continue;
        double share = place_time(model, function) / model->core_time;
        int *looks = table_ensure(&state->looks, function->key, sizeof *looks);
        bool worth = desk->affordable || share >= settings->report;
        if (share < (desk->affordable ? settings->refine : settings->place) ||
            *looks >= (worth ? LOOKS : FIRST_LOOKS) || !put_suspect(&suspects, model, function))
            continue;
        ++*looks;
        VEC_PUSH(asking, *entry);
        VEC_PUSH(experiment.places, function);
        if (!experiment.reason)
            experiment.reason =
                xprintf("%s takes %s of core time, and %s there lacks its calls.",
                        frame_text(&function->frame, &model->arena), units_percent(share).text,
                        desk->hypotheses->program->properties[(*entry)->property].name);
    }
    if (experiment.places.count) {
        VEC_PUSH(experiment.attributes, state->calls);
        state->window = desk_begin(desk, &experiment);
        state->opened = clock_now();
        bytes_put_uint(&body, ENTRIES_WINDOW);
        bytes_put_uint(&body, (uint64_t)state->window);
        bytes_put(&body, suspects.data, suspects.size);
        desk_send(desk, &inquiry_entries, ALL_NODES, false, &body);
    }
    experiment_free(&experiment);
    VEC_EACH (hypothesis, asking)
        VEC_INCLUDE((*hypothesis)->experiments, state->window);
    VEC_FREE(asking);
    bytes_free(&suspects);
    bytes_free(&body);
}

static void tell_gaps(struct desk *desk, const struct state *state)
{
    struct model *model = desk->model;
    for (size_t i = 0; i < desk->options->focus_count; i++)
        if (!table_get(&state->found, hash_text(0, desk->options->focus[i])))
            evidence_note(
                desk->evidence, NOTE_LIMIT,
                arena_printf(&model->arena,
                             "--focus %s names no function or loop in the x86-64 code that the "
                             "program starts with. It may be misspelt, inlined or unrolled; a "
                             "function needs its symbol, and a line needs -g.",
                             desk->options->focus[i]));
    VEC_EACH (entry, desk->hypotheses->current)
        if (lacks_calls(state, *entry) && place_time(model, (*entry)->place) >=
                                              desk->hypotheses->settings.report * model->core_time)
            evidence_add_lack(
                desk->evidence, "entries",
                arena_printf(&model->arena,
                             "the calls of %s were not counted, as they go through pointers or no "
                             "experiment met them; name it with --focus",
                             frame_name(&(*entry)->place->frame, &model->arena)));
}

static void plan(struct desk *desk, void *context)
{
    struct state *state = context;
    desk_end(desk, state->focus);
    if (state->window && (desk->ended || clock_now() >= state->opened + WINDOW)) {
        desk_end(desk, state->window);
        state->window = 0;
    }
    if (desk->ended)
        tell_gaps(desk, state);
    else if (!state->window && desk->options->overhead > 0)
        open_window(desk, state);
}

static void finish(void *context)
{
    table_free_values(&((struct state *)context)->looks);
    table_free(&((struct state *)context)->found);
}

const struct inquiry inquiry_entries = {.name = "entries",
                                        .size = sizeof(struct state),
                                        .start = start,
                                        .plan = plan,
                                        .hear = hear,
                                        .finish = finish};
