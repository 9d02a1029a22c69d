#include "strategies/tuning/mapping.h"

#include "base/hash.h"
#include "base/table.h"
#include "strategies/tuning/partition.h"

bool mapping_is_available(void)
{
#ifdef HAVE_METIS
    return true;
#else
    return false;
#endif
}

static int check_names(const host_list *hosts, struct error *error)
{
    struct table seen = {0};
    int result = 0;
    VEC_EACH (host, *hosts) {
        if (table_get(&seen, hash_text(0, host->name)))
            result = error_set(error, "the node %s is listed twice", host->name);
        table_put(&seen, hash_text(0, host->name), &seen);
    }
    table_free(&seen);
    return result;
}

static int fill_in_order(const host_list *hosts, struct mapping *mapping, struct error *error)
{
    int64_t rest = mapping->ranks, open = 0;
    int rank = 0;
    VEC_EACH (host, *hosts) {
        rest -= host->count;
        open += !host->count;
    }
    VEC_EACH (host, *hosts) {
        int64_t count = host->count;
        if (!count && rest > 0 && open > 0) {
            count = (rest + open - 1) / open;
            rest -= count;
            open--;
        }
        for (; count > 0 && rank < mapping->ranks; count--)
            mapping->nodes[rank++] = (int)(host - hosts->items);
    }
    return rank < mapping->ranks ? error_set(error, "the nodes take %d ranks, but the run has %d",
                                             rank, mapping->ranks)
                                 : 0;
}

static bool is_edge(const struct db_traffic *pair, int ranks)
{
    return pair->from != pair->to && pair->from >= 0 && pair->to >= 0 && pair->from < ranks &&
           pair->to < ranks;
}

static int64_t between_nodes(const struct db_snapshot *snapshot, const struct mapping *mapping)
{
    int64_t bytes = 0;
    VEC_EACH (pair, snapshot->messages)
        if (is_edge(pair, mapping->ranks) && mapping->nodes[pair->from] != mapping->nodes[pair->to])
            bytes += pair->bytes;
    return bytes;
}

int mapping_find(const struct db_snapshot *snapshot, const host_list *hosts,
                 struct mapping *mapping, struct error *error)
{
    int ranks = snapshot->run.ranks;
    *mapping = (struct mapping){ranks, .nodes = xcalloc((size_t)ranks + 1, sizeof(int))};
    if (!mapping_is_available())
        return error_set(error, "Sounder was built without METIS. Install it, and build again");
    struct graph graph = {.vertices = ranks};
    VEC_EACH (pair, snapshot->messages) {
        if (is_edge(pair, ranks) && pair->bytes > 0) {
            graph_add(&graph, pair->from, pair->to, (double)pair->bytes);
            mapping->bytes += pair->bytes;
        }
    }
    graph_settle(&graph);
    int result =
        mapping->bytes
            ? check_names(hosts, error)
            : error_set(error,
                        "no two ranks of this run sent each other data, so any mapping is as good");
    if (result == 0 && (result = fill_in_order(hosts, mapping, error)) == 0) {
        mapping->before = between_nodes(snapshot, mapping);
#ifdef HAVE_METIS
        partition_improve(&graph, mapping->nodes);
#endif
        mapping->after = between_nodes(snapshot, mapping);
    }
    graph_free(&graph);
    return result;
}
