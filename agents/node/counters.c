/* Counts the events that the engine names, a group at a time, in each thread and at call paths. */
#include "agents/wire/counters.h"
#include "agents/node/events.h"
#include "agents/node/instruments.h"
#include "agents/node/ledger.h"
#include "agents/node/places.h"
#include "agents/node/regions.h"
#include "agents/node/tap.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HERTZ = 100, MOST_EVENTS = 256, MOST_THREADS = 1024 };

struct event {
    char *name, *column;
    char *seen; /* the column of its time, or of the time without it if it cannot be counted */
    struct formula_of_events formula;
    int group;
};

struct node_state {
    VEC(struct event) events;
    int groups, current;
    uint32_t experiment;
};

/* One term of an event in one process. */
struct counter {
    const struct event *event;
    const struct term *term;
    struct tap *tap; /* NULL while its group has no turn */
    int whole;       /* counts in all threads, however short; or -1 */
    double counted;  /* by that, so far */
};

struct state {
    VEC(struct counter) counters;
    struct table threads; /* their numbers plus one, by id */
};

struct listening {
    struct agent *agent;
    struct process *process;
    const struct counter *counter;
};

static struct node_state *node_of(const struct agent *agent)
{
    return agent->states[INSTRUMENT_counters];
}

static struct state *state_of(const struct process *process)
{
    return process->states[INSTRUMENT_counters];
}

/* Groups */

static bool fits_group(const struct node_state *node, const struct event *event, int group)
{
    VEC(struct perf_event_attr) together = {0};
    VEC_EACH (other, node->events)
        for (size_t i = 0; i < other->formula.count && (other == event || other->group == group);
             i++)
            VEC_PUSH(together, other->formula.terms[i].event);
    bool fits = events_fit(together.items, together.count);
    VEC_FREE(together);
    return fits;
}

static void add_event(struct agent *agent, const char *name)
{
    struct node_state *node = node_of(agent);
    VEC_PUSH(node->events,
             (struct event){xstrdup(name), xprintf(EVENT_PREFIX "%s", name),
                            xprintf(EVENT_PREFIX "%s" SEEN_SUFFIX, name), .group = GROUP_NONE});
    struct event *event = &node->events.items[node->events.count - 1];
    struct error error;
    if (events_resolve(name, &event->formula, &error) < 0) {
        event->formula.count = 0;
        free(event->seen);
        event->seen = xprintf("%s" LACKED_SUFFIX, event->column);
        tell_lack(agent, event->column, error.text);
        return;
    }
    int group = event->formula.terms[0].event.type == PERF_TYPE_SOFTWARE ? GROUP_ALWAYS : 0;
    while (group >= 0 && group < node->groups && !fits_group(node, event, group))
        group++;
    event->group = group;
    node->groups += group == node->groups;
}

static const struct event *first_of_group(const struct node_state *node, int group)
{
    const struct event *event = node->events.items;
    while (event->group != group)
        event++;
    return event;
}

/* Counting */

static void add_count(const struct agent *agent, struct process *process, uint64_t place,
                      const char *column, double amount)
{
    struct wire_value *value = ledger_entry(process, place, column);
    value->value += amount;
    value->experiment = node_of(agent)->experiment;
}

/* Threads are numbered as they are first seen to work. */
static uint64_t thread_place(struct agent *agent, struct process *process, int tid)
{
    struct table *threads = &state_of(process)->threads;
    if (!table_get(threads, (uint64_t)tid))
        table_put(threads, (uint64_t)tid, (void *)(1 + threads->entries.count % MOST_THREADS));
    char *label = xprintf("thread %zu", (size_t)table_get(threads, (uint64_t)tid) - 1);
    uint64_t place =
        place_tell(agent, NULL, (struct wire_place){.class = "Thread", .label = label});
    free(label);
    return place;
}

static void take_sample(void *context, struct sighted where, double count)
{
    const struct listening *listening = context;
    const struct counter *counter = listening->counter;
    const uint64_t places[] = {where.path, where.region};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i])
            add_count(listening->agent, listening->process, places[i], counter->event->column,
                      count * counter->term->factor);
}

/* Where another user of the counters makes the kernel share them out, it runs an event only part of
 * the time. */
static void take_count(void *context, int tid, struct ring_reading growth)
{
    const struct listening *listening = context;
    const struct counter *counter = listening->counter;
    const struct node_state *node = node_of(listening->agent);
    if (process_is_paused(listening->process) || !(growth.running > 0))
        return;
    const uint64_t places[] = {thread_place(listening->agent, listening->process, tid), 0};
    for (size_t i = 0; i < COUNT_OF(places) - (counter->whole >= 0); i++) {
        add_count(listening->agent, listening->process, places[i], counter->event->column,
                  growth.count * growth.enabled / growth.running * counter->term->factor);
        if (counter->event->group == GROUP_ALWAYS || counter->term != counter->event->formula.terms)
            continue;
        if (node->groups > 1)
            ledger_add(listening->process, places[i], counter->event->seen, growth.enabled);
        /* One event of each group keeps the time. */
        if (counter->event != first_of_group(node, counter->event->group))
            continue;
        ledger_add(listening->process, places[i], COUNTABLE_TIME, growth.enabled);
        VEC_EACH (event, node->events)
            if (event->group == GROUP_NONE || (event->group == 0 && node->groups == 1))
                ledger_add(listening->process, places[i], event->seen, growth.enabled);
    }
}

static void drain(struct agent *agent, struct process *process, struct counter *counter)
{
    struct listening listening = {agent, process, counter};
    int refusal = tap_drain(counter->tap, agent, process,
                            &(struct tap_listener){take_sample, take_count, &listening});
    struct error error;
    if (refusal && ring_explain(refusal, &error))
        tell_lack(agent, counter->event->column, error.text);
    uint64_t count;
    if (counter->whole < 0 || read(counter->whole, &count, sizeof count) != sizeof count)
        return;
    if (!process_is_paused(process))
        add_count(agent, process, 0, counter->event->column,
                  ((double)count - counter->counted) * counter->term->factor);
    counter->counted = (double)count;
}

static bool has_turn(const struct node_state *node, const struct event *event)
{
    return event->group == GROUP_ALWAYS || event->group == node->current;
}

/* Whether the thread has all the counters whose turn it is. */
static bool is_counted(const struct process *process, int tid)
{
    VEC_EACH (counter, state_of(process)->counters)
        if (counter->tap && counter->event->group >= 0 && !tap_covers(counter->tap, tid))
            return false;
    return true;
}

/* Cycles without their instructions would look like slow code. */
static void drop_half_counted(struct process *process)
{
    for (int i = 0, tid; !process->ended && (tid = sampler_thread(process->sampler, (size_t)i));
         i++) {
        if (is_counted(process, tid))
            continue;
        VEC_EACH (counter, state_of(process)->counters)
            if (counter->tap && counter->event->group >= 0)
                tap_drop(counter->tap, tid);
    }
}

/* The group whose turn is over lets go of the counters first. */
static void look(struct agent *agent, struct process *process)
{
    VEC_EACH (counter, state_of(process)->counters) {
        if (counter->tap)
            drain(agent, process, counter);
        if (!has_turn(node_of(agent), counter->event) || process->ended) {
            tap_destroy(counter->tap);
            counter->tap = NULL;
        }
    }
    VEC_EACH (counter, state_of(process)->counters) {
        if (counter->tap || !has_turn(node_of(agent), counter->event) || process->ended)
            continue;
        counter->tap = tap_create(counter->term->event, HERTZ);
        drain(agent, process, counter);
    }
    drop_half_counted(process);
}

static int count_all_threads(int pid, struct perf_event_attr event)
{
    event.size = sizeof event;
    event.inherit = event.inherit_thread = event.exclude_hv = true;
    return (int)syscall(SYS_perf_event_open, &event, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static void begin(struct agent *agent, struct process *process)
{
    struct state *state = process->states[INSTRUMENT_counters] = xcalloc(1, sizeof *state);
    if (!node_of(agent))
        return;
    VEC_EACH (event, node_of(agent)->events)
        for (const struct term *term = event->formula.terms;
             term < event->formula.terms + event->formula.count; term++)
            VEC_PUSH(state->counters,
                     (struct counter){event, term,
                                      .whole = event->group == GROUP_ALWAYS
                                                   ? count_all_threads(process->pid, term->event)
                                                   : -1});
    look(agent, process);
}

/* Counts are scaled after those of all nodes have been added, so a node that needs no turns keeps
 * the time too. */
static void sample(struct agent *agent, struct process *process, const struct sighting *sighting)
{
    const struct node_state *node = node_of(agent);
    if (!state_of(process)->counters.count || sighting->sample->blocked)
        return;

    const uint64_t places[] = {sighting->path, regions_place(agent, process, sighting->ticks),
                               thread_place(agent, process, sighting->sample->tid)};
    ledger_add(process, places[2], "time", sighting->sample->weight);
    bool counted = is_counted(process, sighting->sample->tid);
    for (size_t i = 0; i < 2 && places[i] && node->groups; i++) {
        ledger_add(process, places[i], COUNTABLE_TIME, sighting->sample->weight);
        VEC_EACH (event, node->events) {
            bool seen = event->group == GROUP_NONE || (counted && event->group == node->current);
            if (event->group != GROUP_ALWAYS)
                ledger_add(process, places[i], event->seen, seen ? sighting->sample->weight : 0);
        }
    }
}

static bool request(struct agent *agent, struct reader body)
{
    bool first = !node_of(agent);
    struct node_state *node = agent->states[INSTRUMENT_counters] =
        first ? xcalloc(1, sizeof *node) : node_of(agent);
    uint64_t experiment = reader_uint(&body), turn = reader_uint(&body);
    struct bytes groups = {0};
    for (const char *name;
         first && body.size && node->events.count < MOST_EVENTS && (name = reader_text(&body));) {
        add_event(agent, name);
        bytes_put_int(&groups, node->events.items[node->events.count - 1].group);
    }
    if (first)
        wire_put_request(&agent->link, &(struct wire_request){"counters", wire_blob(&groups)});
    bytes_free(&groups);
    node->current = node->groups ? (int)(turn % (uint64_t)node->groups) : 0;
    VEC_EACH (process, agent->processes)
        if (!(*process)->ended)
            look(agent, *process);
    node->experiment = (uint32_t)experiment;
    return !body.failed;
}

static void release(struct process *process)
{
    struct state *state = state_of(process);
    VEC_EACH (counter, state->counters)
        if (counter->whole >= 0)
            close(counter->whole);
    VEC_FREE(state->counters);
    table_free(&state->threads);
    free(state);
}

const struct instrument instrument_counters = {.begin = begin,
                                               .look = look,
                                               .sample = sample,
                                               .end = look,
                                               .release = release,
                                               .request = request};
