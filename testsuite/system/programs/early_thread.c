#include "early_thread.h"

#include "common.h"

#include <pthread.h>
#include <semaphore.h>

static pthread_t thread;
static sem_t assigned;
static void *(*assigned_task)(void *);
static void *assigned_argument;

static void *await_task(void *unused)
{
    (void)unused;
    CHECK(sem_wait(&assigned) == 0);
    return assigned_task(assigned_argument);
}

__attribute__((constructor)) static void start_thread(void)
{
    sem_init(&assigned, 0, 0);
    CHECK(pthread_create(&thread, NULL, await_task, NULL) == 0);
}

void run_on_early_thread(void *(*task)(void *), void *argument)
{
    assigned_task = task;
    assigned_argument = argument;
    sem_post(&assigned);
    pthread_join(thread, NULL);
}
