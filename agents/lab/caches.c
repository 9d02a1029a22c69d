/* All lines that were ever used form one list, the latest first, which markers divide into classes
 * of distance. Each level's capacity is a class boundary, so a line's class tells whether a fully
 * associative cache would have hit. */
#include "agents/lab/caches.h"

#include "base/table.h"

#include <hwloc.h>
#include <math.h>

enum { GROUP_LINES = 64, RECENT_GROUPS = 4096, UNSEEN = 0, USUAL_WAYS = 16 };

struct line {
    uint32_t newer, older;
    uint8_t class; /* one more than that of its distance, or UNSEEN */
};

struct level {
    uint64_t *tags, sets;   /* each set has its lines plus one, the latest first */
    uint32_t ways, classes; /* so many classes fit */
};

struct simulator {
    struct level levels[MOST_LEVELS];
    unsigned level_count, shift, bound_count;
    uint64_t bounds[DISTANCES], seen;
    uint32_t markers[DISTANCES]; /* the oldest line of each class that is full */
    VEC(struct line) lines;      /* the first is the list's anchor */
    struct table groups;         /* where the lines of each start */
    struct recent {
        uint64_t group;
        uint32_t start;
    } recent[RECENT_GROUPS];
};

struct caches caches_of_node(void)
{
    struct caches caches = {0};
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return caches;
    hwloc_obj_t part = hwloc_topology_load(topology) == 0
                           ? hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0)
                           : NULL;
    for (; part && caches.count < MOST_LEVELS; part = part->parent) {
        const struct hwloc_cache_attr_s *cache =
            hwloc_obj_type_is_dcache(part->type) ? &part->attr->cache : NULL;
        if (!cache || !cache->linesize || cache->size < (uint64_t)USUAL_WAYS * cache->linesize)
            continue;
        caches.line = caches.line ? caches.line : cache->linesize;
        caches.levels[caches.count++] = (struct cache_level){
            cache->size, cache->associativity > 0 ? (uint32_t)cache->associativity : USUAL_WAYS};
    }
    hwloc_topology_destroy(topology);
    return caches;
}

static void choose_bounds(struct simulator *simulator)
{
    VEC(uint64_t) bounds = {0};
    for (uint64_t lines = 16; lines <= 1 << 22; lines *= 4)
        VEC_PUSH(bounds, lines);
    for (unsigned i = 0; i < simulator->level_count; i++)
        VEC_INCLUDE(bounds, simulator->levels[i].sets * simulator->levels[i].ways);
    qsort(bounds.items, bounds.count, sizeof *bounds.items, compare_uint64);
    VEC_EACH (bound, bounds) {
        simulator->bounds[simulator->bound_count++] = *bound;
        for (struct level *level = simulator->levels;
             level < simulator->levels + simulator->level_count; level++)
            level->classes += *bound <= level->sets * level->ways;
    }
    VEC_FREE(bounds);
}

struct simulator *simulator_create(const struct caches *caches)
{
    struct simulator *simulator = xcalloc(1, sizeof *simulator);
    simulator->level_count = caches->count;
    simulator->shift = (unsigned)__builtin_ctz(caches->line);
    for (unsigned i = 0; i < caches->count; i++) {
        uint32_t ways = caches->levels[i].ways;
        uint64_t sets = caches->levels[i].size / caches->line / ways;
        simulator->levels[i] =
            (struct level){xcalloc(sets * ways, sizeof(uint64_t)), sets, ways, 0};
    }
    choose_bounds(simulator);
    VEC_PUSH(simulator->lines, (struct line){0});
    return simulator;
}

void simulator_destroy(struct simulator *simulator)
{
    for (unsigned i = 0; i < simulator->level_count; i++)
        free(simulator->levels[i].tags);
    VEC_FREE(simulator->lines);
    table_free(&simulator->groups);
    free(simulator);
}

static uint32_t index_of(struct simulator *simulator, uint64_t line)
{
    uint64_t group = line / GROUP_LINES;
    struct recent *recent = &simulator->recent[(group ^ group / RECENT_GROUPS) % RECENT_GROUPS];
    if (recent->group != group || !recent->start) {
        uintptr_t start = (uintptr_t)table_get(&simulator->groups, group);
        if (!start) {
            start = simulator->lines.count;
            table_put(&simulator->groups, group, (void *)start);
            for (int i = 0; i < GROUP_LINES; i++)
                VEC_PUSH(simulator->lines, (struct line){0});
        }
        *recent = (struct recent){group, (uint32_t)start};
    }
    return recent->start + (uint32_t)(line % GROUP_LINES);
}

/* Moves the line to the front, and returns the class that it had. */
static unsigned promote(struct simulator *simulator, uint32_t index)
{
    struct line *lines = simulator->lines.items, *line = &lines[index];
    unsigned class = line->class, passed = class == UNSEEN ? simulator->bound_count : class - 1;
    if (lines->older == index)
        return class;
    if (class != UNSEEN) {
        if (simulator->markers[passed] == index)
            simulator->markers[passed] = line->newer ? line->newer : index;
        lines[line->newer].older = line->older;
        lines[line->older].newer = line->newer;
    }
    *line = (struct line){0, lines->older, 1};
    lines[lines->older].newer = index;
    lines->older = index;
    simulator->seen += class == UNSEEN;
    for (unsigned i = 0; i < passed; i++) {
        uint32_t *marker = &simulator->markers[i];
        if (!*marker) {
            *marker = simulator->seen == simulator->bounds[i] ? lines->newer : 0;
            break;
        }
        lines[*marker].class ++;
        *marker = lines[*marker].newer;
    }
    return class;
}

static bool hits(struct level *level, uint64_t line)
{
    uint64_t set = level->sets & (level->sets - 1) ? line % level->sets : line & (level->sets - 1);
    uint64_t *tags = level->tags + set * level->ways, moving = line + 1;
    for (uint32_t way = 0; way < level->ways; way++) {
        uint64_t tag = tags[way];
        tags[way] = moving;
        if (tag == line + 1 || !tag)
            return tag;
        moving = tag;
    }
    return false;
}

struct fate {
    unsigned class, missed; /* so many levels */
};

static struct fate use(struct simulator *simulator, uint64_t line)
{
    struct fate fate = {promote(simulator, index_of(simulator, line)), 0};
    while (fate.missed < simulator->level_count && !hits(&simulator->levels[fate.missed], line))
        fate.missed++;
    return fate;
}

static enum outcome outcome_at(const struct simulator *simulator, struct fate fate, unsigned level)
{
    return level >= fate.missed                            ? OUTCOME_HIT
           : fate.class == UNSEEN                          ? OUTCOME_COLD
           : fate.class > simulator->levels[level].classes ? OUTCOME_CAPACITY
                                                           : OUTCOME_CONFLICT;
}

enum outcome simulator_access(struct simulator *simulator, uint64_t address, unsigned width,
                              struct tally *tally)
{
    uint64_t first = address >> simulator->shift, last = (address + width - 1) >> simulator->shift;
    struct fate fate = use(simulator, first);
    if (last != first) {
        struct fate second = use(simulator, last);
        fate = second.missed > fate.missed ? second : fate;
    }
    for (unsigned level = 0; level <= fate.missed && level < simulator->level_count; level++)
        tally->outcomes[level][outcome_at(simulator, fate, level)]++;
    tally->distances[fate.class]++;
    return outcome_at(simulator, fate, 0);
}

/* The uses that follow one another within a line would hide the distance that matters. */
double simulator_reuse(const struct simulator *simulator, const struct tally *tally)
{
    uint64_t far = 0, below = 0;
    for (unsigned class = 2; class < DISTANCES; class ++)
        far += tally->distances[class];
    if (!far)
        return tally->distances[1] > 0 && !tally->distances[UNSEEN]
                   ? (double)(simulator->bounds[0] << simulator->shift)
                   : NAN;
    for (unsigned class = 2; class <= simulator->bound_count; class ++) {
        below += tally->distances[class];
        if (2 * below >= far)
            return (double)(simulator->bounds[class - 1] << simulator->shift);
    }
    return (double)(simulator->seen << simulator->shift);
}
