#include "engine/flows.h"

#include "base/hash.h"

static const double NEARLY_ALL = 0.85;

/* For a function, or for the calls of one function by another. */
struct flow {
    double seconds;
    double called; /* of a function's seconds, those with a known caller */
    double serial; /* and those outside parallel regions */
    bool driver;
};

static uint64_t call_key(const struct frame *function, const struct frame *caller)
{
    return hash_add(function->key, caller->key);
}

static struct flow flow_at(const struct step *step, uint64_t key)
{
    const struct flow *flow = table_get(&step->flows, key);
    return flow ? *flow : (struct flow){0};
}

void flows_add(struct step *step, struct frame_list path, double seconds)
{
    for (size_t i = 0; i < path.count; i++) {
        const struct frame *function = &path.items[i], *caller = function + 1;
        if (i + 1 < path.count && caller->key == function->key)
            continue; /* recursion counts once */
        struct flow *flow = table_ensure(&step->flows, function->key, sizeof *flow);
        flow->seconds += seconds;
        if (i + 1 == path.count)
            break;
        flow->called += seconds;
        flow = table_ensure(&step->flows, call_key(function, caller), sizeof *flow);
        flow->seconds += seconds;
    }
}

void flows_add_driver(struct step *step, const struct frame *function)
{
    ((struct flow *)table_ensure(&step->flows, function->key, sizeof(struct flow)))->driver = true;
}

bool flows_is_driver(const struct step *step, const struct frame *function)
{
    return flow_at(step, function->key).driver ||
           (function->function && strcmp(function->function, "main") == 0);
}

size_t flows_owner(const struct step *step, struct frame_list path)
{
    size_t owner = 0;
    while (path.items[owner].inlined)
        owner++;
    for (; owner > 0; owner--) {
        const struct frame *outer = &path.items[owner];
        if (!flows_is_driver(step, outer) && flow_at(step, call_key(outer - 1, outer)).seconds >=
                                                 NEARLY_ALL * flow_at(step, outer->key).seconds)
            break;
    }
    return owner;
}

bool flows_is_shared(const struct step *step, const struct frame *function,
                     const struct frame *caller)
{
    return flow_at(step, call_key(function, caller)).seconds <
           NEARLY_ALL * flow_at(step, function->key).called;
}

void flows_add_serial(struct step *step, struct frame_list path, double seconds)
{
    for (size_t i = 0; i < path.count; i++)
        ((struct flow *)table_ensure(&step->flows, path.items[i].key, sizeof(struct flow)))
            ->serial += seconds;
}

size_t flows_serial_owner(const struct step *step, struct frame_list path)
{
    size_t owner = flows_owner(step, path);
    for (; owner + 1 < path.count; owner++) {
        struct flow flow = flow_at(step, path.items[owner].key);
        if (flow.serial >= NEARLY_ALL * flow.seconds ||
            !flows_is_shared(step, &path.items[owner], &path.items[owner + 1]))
            break;
    }
    return owner;
}
