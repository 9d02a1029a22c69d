/* A program's own count of its messages, to be compared with Sounder's. Only rank 0 prints, so the
 * output has one order. The tally itself uses PMPI_ calls, which no tool sees. */
#pragma once

#include "common.h"

#include <mpi.h>
#include <stdatomic.h>

#define WORLD MPI_COMM_WORLD

enum { MOST_RANKS = 4 };

/* In the world, seen as a ring. */
static int rank, size, next, previous;

static atomic_long sent_count[MOST_RANKS], sent_bytes[MOST_RANKS];

static inline void begin(int thread_level)
{
    int provided = MPI_THREAD_SINGLE;
    if (thread_level == MPI_THREAD_SINGLE)
        MPI_Init(NULL, NULL);
    else
        MPI_Init_thread(NULL, NULL, thread_level, &provided);
    CHECK(provided >= thread_level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(size <= MOST_RANKS);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
}

/* Counts a message of `ints` integers to a rank of the world. */
static inline void tally(int to, long ints)
{
    sent_count[to]++;
    sent_bytes[to] += ints * (long)sizeof(int);
}

/* Each rank passes a number to the next. */
static inline void pass_round(MPI_Comm comm, int tag)
{
    int got = -1;
    MPI_Sendrecv(&rank, 1, MPI_INT, next, tag, &got, 1, MPI_INT, previous, tag, comm, // @round
                 MPI_STATUS_IGNORE);
    tally(next, 1);
    CHECK(got == previous);
}

static inline void pass_rounds(int rounds)
{
    for (int i = 0; i < rounds; i++)
        pass_round(WORLD, 0);
}

/* Prints "sent FROM TO COUNT BYTES" lines, and "peak KIB" of the largest rank on standard error. */
static inline void print_tally(void)
{
    long mine[MOST_RANKS][2], all[MOST_RANKS][MOST_RANKS][2];
    for (int to = 0; to < MOST_RANKS; to++) {
        mine[to][0] = sent_count[to];
        mine[to][1] = sent_bytes[to];
    }
    PMPI_Gather(mine, 2 * MOST_RANKS, MPI_LONG, all, 2 * MOST_RANKS, MPI_LONG, 0, WORLD);
    long peak = peak_memory(), largest = 0;
    PMPI_Reduce(&peak, &largest, 1, MPI_LONG, MPI_MAX, 0, WORLD);
    if (rank != 0)
        return;
    for (int from = 0; from < size; from++)
        for (int to = 0; to < size; to++)
            if (all[from][to][0] > 0)
                printf("sent %d %d %ld %ld\n", from, to, all[from][to][0], all[from][to][1]);
    fflush(stdout);
    fprintf(stderr, "peak %ld\n", largest);
}

static inline int end(void)
{
    print_tally();
    return MPI_Finalize();
}
