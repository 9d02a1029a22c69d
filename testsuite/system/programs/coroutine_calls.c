/* Calls of each kind that the probe wraps, each for the first time, and from a coroutine. */
#include "coroutine.h"

#include <fcntl.h>
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REQUESTS = 40, REPEATS = 3000 };

static int file, number;
static FILE *stream;

static void opening(void)
{
    file = open("plain-17.dat", O_CREAT | O_WRONLY, 0600);
}

static void writing(void)
{
    for (int i = 0; i < REPEATS; i++)
        number += (int)write(file, "text", 4);
}

static void unseen_file(void)
{
    number += (int)write(dup(file), "text", 4);
}

static void looking(void)
{
    static struct stat status;
    number += stat("/usr/lib/nothing", &status);
}

static void printing(void)
{
    fprintf(stream, "%d\n", number);
}

static void flushing(void)
{
    fflush(stream);
}

static void locking(void)
{
    static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    number += pthread_mutex_lock(&mutex) + pthread_mutex_lock(&mutex);
}

static void allocating(void)
{
    void *volatile block = malloc(1 << 14);
    free(block);
}

static void handling(void)
{
    static const struct sigaction ignore = {.sa_handler = SIG_IGN};
    sigaction(SIGUSR2, &ignore, NULL);
}

static void region(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp critical
        number++;
#pragma omp barrier
    }
}

static void sending(void)
{
    MPI_Send(&number, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void waiting(void)
{
    static MPI_Request requests[REQUESTS];
    for (int i = 0; i < REQUESTS; i++)
        MPI_Irecv(&number, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[i]);
    MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
}

static void meeting(void)
{
    MPI_Barrier(MPI_COMM_SELF);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    if (!(stream = fopen("stream.dat", "w")))
        return 1;
#pragma omp parallel num_threads(2)
    (void)omp_get_thread_num();
    MEASURE_DEPTH(opening);
    MEASURE_DEPTH(writing);
    MEASURE_DEPTH(unseen_file);
    MEASURE_DEPTH(looking);
    MEASURE_DEPTH(printing);
    MEASURE_DEPTH(flushing);
    MEASURE_DEPTH(locking);
    MEASURE_DEPTH(allocating);
    MEASURE_DEPTH(handling);
    MEASURE_DEPTH(region);
    MEASURE_DEPTH(sending);
    MEASURE_DEPTH(waiting);
    MEASURE_DEPTH(meeting);
    printf("%d\n", number);
    MPI_Finalize();
}
