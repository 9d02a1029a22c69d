// Two plain threads do much of their work under one mutex. The twin's do it outside.
#include "alone.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t step_begins;

NOINLINE static void rehash(void)
{
    COMPUTE_FOR(EXTRA); // @cause
}

NOINLINE static void *fill_table(void *unused)
{
    static int entered;
    for (int step = 0; step < STEPS; step++) {
        pthread_barrier_wait(&step_begins);
        double start = watch_now();
        pthread_mutex_lock(&mutex); // @mutex
        watch_claim("LockContention", "mutex", watch_now() - start);
        bool first = entered++ % 2 == 0;
        if (planted)
            rehash();
        pthread_mutex_unlock(&mutex);
        COMPUTE_FOR(USUAL / 2 + (first || !planted ? EXTRA : 0));
    }
    return unused;
}

int main(int argc, char **argv)
{
    begin_alone(argc, argv);
    pthread_t other;
    pthread_barrier_init(&step_begins, NULL, 2);
    if (pthread_create(&other, NULL, fill_table, NULL) != 0)
        errx(1, "cannot start a thread");
    fill_table(NULL);
    pthread_join(other, NULL);
    return say_done();
}
