/* Two threads take turns to sleep under one mutex. Prints the seconds that they waited for it. */
#include "common.h"

#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static double waited;

static void *take_turns(void *unused)
{
    for (int turn = 0; turn < 40; turn++) {
        double start = seconds_on(CLOCK_MONOTONIC);
        pthread_mutex_lock(&mutex);
        waited += seconds_on(CLOCK_MONOTONIC) - start;
        usleep(15000);
        pthread_mutex_unlock(&mutex);
        usleep(2000);
    }
    return unused;
}

int main(void)
{
    pthread_t other;
    CHECK(pthread_create(&other, NULL, take_turns, NULL) == 0);
    take_turns(NULL);
    pthread_join(other, NULL);
    printf("%f\n", waited);
    return 0;
}
