#include "engine/shapes.h"

#include <string.h>

static const double ENOUGH_COUNTED = 4e-3; /* seconds of samples, for counts to be scaled by them */

/* The frame of the machine function that a route ends in; NULL if that is not the user's. */
static const struct frame *machine_frame(struct model *model, const struct route *route)
{
    if (route->address->system || !route->address->object)
        return NULL;
    const struct frame *frame = frames_of(model->frames, route->address).items;
    while (frame->inlined)
        frame++;
    return frame;
}

static struct code_shape shape_of(struct model *model, const struct frame *frame)
{
    return frames_shape(model->frames, frame);
}

/* Routes are kept for all ranks together. */
static double share_of_whole(const struct model *model, const struct place *place)
{
    return place->rank ? place_time(model, place) / fmax(place_time(model, place->whole), 1e-9) : 1;
}

struct asl_value unoptimised_time(struct model *model, const void *object)
{
    const struct place *place = object;
    double seconds = 0;
    VEC_EACH (route, place->whole->routes) {
        const struct frame *frame = machine_frame(model, route);
        seconds += frame && shape_of(model, frame).unoptimised ? route->seconds : 0;
    }
    return asl_number(fmin(seconds, place_time(model, place->whole)) *
                      share_of_whole(model, place));
}

struct callee shapes_callee(struct model *model, const struct place *function)
{
    struct callee callee = {0};
    double most = 0;
    VEC_EACH (route, function->whole->routes) {
        const struct frame *frame = machine_frame(model, route);
        if (frame && frame->key == function->key &&
            frame->binary.path == route->address->binary.path && route->seconds > most) {
            most = route->seconds;
            callee = (struct callee){.address = route->address,
                                     .start = frame->start,
                                     .size = shape_of(model, frame).size};
        }
    }
    VEC_EACH (route, function->whole->routes) {
        const struct address *call = route->address->caller;
        bool fresh = callee.address && route->address->object == callee.address->object &&
                     route->address->offset - callee.start < callee.size && call && call->object;
        VEC_EACH (known, callee.calls)
            fresh = fresh && ((*known)->object != call->object || (*known)->offset != call->offset);
        if (fresh)
            VEC_PUSH(callee.calls, call);
    }
    return callee;
}

struct asl_value straight_length(struct model *model, const void *object)
{
    struct callee callee = shapes_callee(model, object);
    VEC_FREE(callee.calls);
    struct code_shape shape =
        callee.address ? shape_of(model, &(struct frame){.binary = callee.address->binary,
                                                         .start = callee.start})
                       : (struct code_shape){0};
    return asl_number(shape.loops ? 0 : (double)shape.instructions);
}

/* The whole run's counterpart of the time that the agents see during a window. */
static double time_around(const struct step *step, const struct callee *callee)
{
    double seconds = 0;
    TABLE_EACH (const struct place, function, step->functions) {
        VEC_EACH (route, function->routes) {
            const struct address *at = route->address;
            bool belongs =
                at->object == callee->address->object && at->offset - callee->start < callee->size;
            VEC_EACH (call, callee->calls)
                belongs |= at->object == (*call)->object &&
                           at->offset + CALL_SURROUNDINGS - (*call)->offset <=
                               (uint64_t)2 * CALL_SURROUNDINGS;
            seconds += belongs ? route->seconds : 0;
        }
    }
    return seconds;
}

struct asl_value time_with_calls(struct model *model, const void *object)
{
    const struct place *function = object;
    struct callee callee = shapes_callee(model, function);
    double seconds =
        callee.address ? time_around(function->step, &callee) : place_time(model, function->whole);
    VEC_FREE(callee.calls);
    return asl_number(seconds * share_of_whole(model, function));
}

static const struct place *counted_for(const struct place *function)
{
    TABLE_EACH (const struct place, place, function->step->places)
        if (!place->call && place->frame.key == function->key &&
            strcmp(place->class, "Counted") == 0)
            return place;
    return NULL;
}

struct asl_value function_calls(struct model *model, const void *object)
{
    const struct place *function = object;
    if (cell_of(&function->cells, model->calls)->present) /* from a trace */
        return asl_number(cell_of(&function->cells, model->calls)->value);
    const struct place *counted = counted_for(function);
    if (!counted)
        return ASL_UNKNOWN;
    double calls = cell_of(&counted->cells, model->entries)->value,
           seen = place_time(model, counted);
    if (cell_of(&counted->cells, model->is_focus)->value)
        return asl_number(calls * share_of_whole(model, function));
    return seen >= ENOUGH_COUNTED && calls > 0
               ? asl_number(round(calls * time_with_calls(model, function).number / seen))
               : ASL_UNKNOWN;
}
