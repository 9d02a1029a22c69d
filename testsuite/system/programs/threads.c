/* MPI from several threads. */
#include "early_thread.h"
#include "tally.h"

#include <pthread.h>

enum { MOST_THREADS = 300 };

static pthread_barrier_t everyone;

/* Runs a task on several threads at once, giving each its number. */
static void in_parallel(int count, void *(*task)(void *))
{
    static int numbers[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    pthread_barrier_init(&everyone, NULL, (unsigned)count);
    for (int i = 0; i < count; i++) {
        numbers[i] = i;
        CHECK(pthread_create(&threads[i], NULL, task, &numbers[i]) == 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&everyone);
}

static void *exchange(void *number)
{
    for (int i = 0; i < 100; i++) {
        pass_round(WORLD, 1 + *(int *)number);
        pass_round(WORLD, 0);
    }
    return NULL;
}

/* The threads use a tag each and one that they share. */
static void concurrent(void)
{
    in_parallel(4, exchange);
}

static void *send_one(void *number)
{
    MPI_Send(number, 1, MPI_INT, next, 0, WORLD);
    tally(next, 1);
    return NULL;
}

static void receive_many(int count)
{
    for (int i = 0, got; i < count; i++)
        MPI_Recv(&got, 1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
}

static void short_lived(void)
{
    for (int i = 0; i < 500; i++) {
        in_parallel(8, send_one);
        receive_many(8);
    }
}

static void *send_and_stay(void *number)
{
    send_one(number);
    pthread_barrier_wait(&everyone);
    return NULL;
}

static void crowd(void)
{
    in_parallel(MOST_THREADS, send_and_stay);
    receive_many(MOST_THREADS);
}

static MPI_Request handed[2];

static void *complete_handed(void *number)
{
    MPI_Wait(&handed[*(int *)number], MPI_STATUS_IGNORE);
    return NULL;
}

static void handed_over(void)
{
    for (int i = 0, got; i < 100; i++) {
        MPI_Irecv(&got, 1, MPI_INT, previous, 0, WORLD, &handed[0]);
        MPI_Isend(&rank, 1, MPI_INT, next, 0, WORLD, &handed[1]);
        tally(next, 1);
        in_parallel(2, complete_handed);
        CHECK(got == previous);
    }
}

static void older_than_probe(void)
{
    int number = 0;
    run_on_early_thread(exchange, &number);
}

int main(int argc, char **argv)
{
    static const struct scenario all[] = {SCENARIO(concurrent), SCENARIO(short_lived),
                                          SCENARIO(crowd), SCENARIO(handed_over),
                                          SCENARIO(older_than_probe)};
    CHECK(argc == 2);
    begin(MPI_THREAD_MULTIPLE);
    chosen(all, LENGTH(all), argv)->run();
    return end();
}
