#include "engine/routes.h"

#include "agents/wire/system.h"
#include "base/hash.h"
#include "engine/binding.h"

#include <string.h>

static const double LEAST_WAY = 0.05, LEAST_LIBRARY = 0.25;

static void add_way(struct table *sums, struct frame_list path, double share)
{
    if (path.count < 2)
        return;
    uint64_t key = 0;
    for (size_t i = 1; i < path.count; i++)
        key = hash_add(hash_add(key, path.items[i].key), (uint64_t)path.items[i].line);
    struct way *way = table_ensure(sums, key, sizeof *way);
    way->callers = (struct frame_list){path.items + 1, path.count - 1};
    way->share += share;
}

static void keep_heaviest(struct ways *ways, struct way way)
{
    for (size_t i = 0; i < ways->count; i++) {
        if (way.share > ways->items[i].share) {
            struct way lighter = ways->items[i];
            ways->items[i] = way;
            way = lighter;
        }
    }
    if (ways->count < MOST_WAYS)
        ways->items[ways->count++] = way;
}

/* A site's stack always ends in the probe, so its library is the one that made the call. */
static const struct address *library_of(const struct place *place, const struct route *route)
{
    const struct address *address =
        place->addresses.count ? place->addresses.items[0] : route->address;
    return address->system &&
                   (place->frame.function || address->binary.path != place->frame.binary.path) &&
                   *address->binary.path != '[' && binary_role(address->binary.path) < ROLE_PROBE
               ? address
               : NULL;
}

struct ways routes_to(const struct place *place)
{
    struct ways ways = {.library_share = NAN};
    struct table sums = {0}, libraries = {0};
    double all = 0, most = LEAST_LIBRARY;
    VEC_EACH (route, place->routes)
        all += route->seconds;
    VEC_EACH (route, place->routes) {
        add_way(&sums, route->path, route->seconds / all);
        const struct address *library = library_of(place, route);
        double *share = library ? table_ensure(&libraries, library->object, sizeof *share) : NULL;
        if (share && (*share += route->seconds / all) >= most) {
            ways.library = basename(library->binary.path);
            ways.library_share = most = *share;
        }
    }
    TABLE_EACH (const struct way, way, sums)
        if (way->share >= LEAST_WAY)
            keep_heaviest(&ways, *way);
    table_free_values(&sums);
    table_free_values(&libraries);
    return ways;
}

struct asl_value library_of_function(struct model *model, const void *object)
{
    (void)model;
    const struct place *whole = ((const struct place *)object)->whole;
    const char *own = whole->frame.foreign ? whole->frame.binary.path : NULL;
    return asl_text(own ? basename(own) : routes_to(whole).library);
}

struct asl_value library_time_of_function(struct model *model, const void *object)
{
    const struct place *whole = ((const struct place *)object)->whole;
    return asl_number(
        (whole->frame.foreign ? 1 : routes_to(whole).library_share) *
        (place_time(model, whole) + cell_of(&whole->cells, model->blocked_time)->value));
}
