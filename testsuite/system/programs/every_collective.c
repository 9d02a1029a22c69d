/* Every collective function of MPI 3.1, blocking and not. The scenarios move the same data, and
 * differ in what they pass where MPI ignores an argument. */
#include "tally.h"

enum { COUNT = 3, ROOM = COUNT * MOST_RANKS, ROOT = 1 };

/* Both sides of a call, as its arguments. */
struct side {
    int *data;
    int count;
    const int *counts, *offsets, *byte_offsets;
    MPI_Datatype type;
    const MPI_Datatype *types;
};

static int out[ROOM], in[ROOM];
static int counts[MOST_RANKS], offsets[MOST_RANKS], byte_offsets[MOST_RANKS];
static MPI_Datatype types[MOST_RANKS];
static struct side sending, receiving;

/* What stands for arguments that MPI ignores; NULL to pass valid ones. */
static const struct side *ignored;
static int use_in_place, blocking;
static long checksum;

static void prepare(void)
{
    for (int i = 0; i < ROOM; i++)
        out[i] = in[i] = 100 * rank + i;
}

static void absorb(void)
{
    for (int i = 0; i < ROOM; i++)
        checksum = (checksum * 31 + in[i]) % 1000003;
}

#define COLLECTIVE(Name, Iname, ...)                                                               \
    do {                                                                                           \
        MPI_Request request;                                                                       \
        prepare();                                                                                 \
        if (blocking) {                                                                            \
            CHECK(Name(__VA_ARGS__) == MPI_SUCCESS);                                               \
        } else {                                                                                   \
            CHECK(Iname(__VA_ARGS__, &request) == MPI_SUCCESS);                                    \
            MPI_Wait(&request, MPI_STATUS_IGNORE);                                                 \
        }                                                                                          \
        absorb();                                                                                  \
    } while (0)

static struct side needed_if(int needed, struct side side)
{
    return needed || !ignored ? side : *ignored;
}

static struct side in_place_if(int allowed, struct side side)
{
    if (allowed && use_in_place) {
        side = needed_if(0, side);
        side.data = MPI_IN_PLACE;
    }
    return side;
}

static void to_root(struct side s, struct side r, int root, MPI_Comm comm)
{
    COLLECTIVE(MPI_Gather, MPI_Igather, s.data, s.count, s.type, r.data, r.count, r.type, root,
               comm);
    COLLECTIVE(MPI_Gatherv, MPI_Igatherv, s.data, s.count, s.type, r.data, r.counts, r.offsets,
               r.type, root, comm);
    COLLECTIVE(MPI_Reduce, MPI_Ireduce, s.data, r.data, COUNT, MPI_INT, MPI_SUM, root, comm);
}

static void from_root(struct side s, struct side r, int root, MPI_Comm comm)
{
    COLLECTIVE(MPI_Bcast, MPI_Ibcast, in, COUNT, MPI_INT, root, comm);
    COLLECTIVE(MPI_Scatter, MPI_Iscatter, s.data, s.count, s.type, r.data, r.count, r.type, root,
               comm);
    COLLECTIVE(MPI_Scatterv, MPI_Iscatterv, s.data, s.counts, s.offsets, s.type, r.data, r.count,
               r.type, root, comm);
}

static void among_all(struct side s, struct side r, MPI_Comm comm)
{
    COLLECTIVE(MPI_Barrier, MPI_Ibarrier, comm);
    COLLECTIVE(MPI_Allgather, MPI_Iallgather, s.data, s.count, s.type, r.data, r.count, r.type,
               comm);
    COLLECTIVE(MPI_Allgatherv, MPI_Iallgatherv, s.data, s.count, s.type, r.data, r.counts,
               r.offsets, r.type, comm);
    /* Open MPI's own MPI_Ialltoall looks at the type that it should ignore. */
    MPI_Datatype type = !blocking && s.data == MPI_IN_PLACE ? MPI_DATATYPE_NULL : s.type;
    COLLECTIVE(MPI_Alltoall, MPI_Ialltoall, s.data, s.count, type, r.data, r.count, r.type, comm);
    COLLECTIVE(MPI_Alltoallv, MPI_Ialltoallv, s.data, s.counts, s.offsets, s.type, r.data, r.counts,
               r.offsets, r.type, comm);
    COLLECTIVE(MPI_Alltoallw, MPI_Ialltoallw, s.data, s.counts, s.byte_offsets, s.types, r.data,
               r.counts, r.byte_offsets, r.types, comm);
    COLLECTIVE(MPI_Allreduce, MPI_Iallreduce, s.data, r.data, COUNT, MPI_INT, MPI_SUM, comm);
}

static void reductions(const void *data)
{
    COLLECTIVE(MPI_Reduce_scatter, MPI_Ireduce_scatter, data, in, counts, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, data, in, COUNT, MPI_INT,
               MPI_SUM, WORLD);
    COLLECTIVE(MPI_Scan, MPI_Iscan, data, in, COUNT, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(MPI_Exscan, MPI_Iexscan, data, in, COUNT, MPI_INT, MPI_SUM, WORLD);
}

/* The arrays of these calls are as long as the list of neighbours, not as the communicator. */
static void among_neighbours(MPI_Comm comm)
{
    const int two[] = {COUNT, COUNT};
    const MPI_Aint places[] = {0, COUNT * sizeof(int)};
    const MPI_Datatype kinds[MOST_RANKS] = {MPI_INT, MPI_INT};
    COLLECTIVE(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, out, COUNT, MPI_INT, in, COUNT,
               MPI_INT, comm);
    COLLECTIVE(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, out, COUNT, MPI_INT, in, two,
               offsets, MPI_INT, comm);
    COLLECTIVE(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, out, COUNT, MPI_INT, in, COUNT,
               MPI_INT, comm);
    COLLECTIVE(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, out, two, offsets, MPI_INT, in, two,
               offsets, MPI_INT, comm);
    COLLECTIVE(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, out, two, places, kinds, in, two,
               places, kinds, comm);
    MPI_Comm_free(&comm);
}

/* A line, whose ends have MPI_PROC_NULL for a neighbour; a ring one way; and a ring both ways. */
static void topologies(void)
{
    MPI_Comm comm;
    const int open = 0, weight = 1;
    MPI_Cart_create(WORLD, 1, &size, &open, 0, &comm);
    among_neighbours(comm);

    MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, &weight, 1, &next, &weight, MPI_INFO_NULL,
                                   0, &comm);
    among_neighbours(comm);

    int ends[MOST_RANKS], edges[MOST_RANKS][2];
    for (int i = 0; i < size; i++) {
        ends[i] = 2 * (i + 1);
        edges[i][0] = (i + size - 1) % size;
        edges[i][1] = (i + 1) % size;
    }
    MPI_Graph_create(WORLD, size, ends, edges[0], 0, &comm);
    among_neighbours(comm);
}

static void within_world(void)
{
    int root = rank == ROOT;
    to_root(in_place_if(root, sending), needed_if(root, receiving), ROOT, WORLD);
    from_root(needed_if(root, sending), in_place_if(root, receiving), ROOT, WORLD);
    among_all(in_place_if(1, sending), receiving, WORLD);
    reductions(in_place_if(1, sending).data);
    topologies();
}

/* The last rank is a group of its own. In the other, rank 0 is the root and the rest look on. */
static void between_groups(void)
{
    MPI_Comm group, both;
    int alone = rank == size - 1;
    MPI_Comm_split(WORLD, alone, rank, &group);
    MPI_Intercomm_create(group, 0, WORLD, alone ? 0 : size - 1, 0, &both);
    int root = alone ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
    to_root(needed_if(alone, sending), needed_if(rank == 0, receiving), root, both);
    from_root(needed_if(rank == 0, sending), needed_if(alone, receiving), root, both);
    among_all(sending, receiving, both);
    MPI_Comm_free(&both);
    MPI_Comm_free(&group);
}

static void valid(void)
{
    ignored = NULL;
}

static void null(void)
{
    static const struct side nothing = {.type = MPI_DATATYPE_NULL};
    ignored = &nothing;
}

static void garbage(void)
{
    void *const wild = (void *)24;
    static struct side rubbish;
    rubbish = (struct side){wild, 123456789, wild, wild, wild, wild, wild};
    ignored = &rubbish;
}

static void null_in_place(void)
{
    null();
    use_in_place = 1;
}

static void garbage_in_place(void)
{
    garbage();
    use_in_place = 1;
}

int main(int argc, char **argv)
{
    static const struct scenario all[] = {SCENARIO(valid), SCENARIO(null), SCENARIO(garbage),
                                          SCENARIO(null_in_place), SCENARIO(garbage_in_place)};
    CHECK(argc == 3);
    chosen(all, LENGTH(all), argv)->run();
    begin(MPI_THREAD_SINGLE);
    for (int i = 0; i < size; i++) {
        counts[i] = COUNT;
        offsets[i] = i * COUNT;
        byte_offsets[i] = offsets[i] * (int)sizeof(int);
        types[i] = MPI_INT;
    }
    sending = receiving = (struct side){out, COUNT, counts, offsets, byte_offsets, MPI_INT, types};
    receiving.data = in;
    for (blocking = 0; blocking < 2; blocking++)
        (strcmp(argv[2], "world") == 0 ? within_world : between_groups)();

    long total = 0;
    PMPI_Reduce(&checksum, &total, 1, MPI_LONG, MPI_SUM, 0, WORLD);
    if (rank == 0)
        printf("checksum %ld\n", total);
    return end();
}
