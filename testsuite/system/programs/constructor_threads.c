/* A library for reloads.c whose constructor waits for a thread that writes a file. */
#include <pthread.h>
#include <stdio.h>

static void *write_file(void *unused)
{
    FILE *file = fopen("thread.dat", "w");
    if (file && fprintf(file, "%d\n", 1) > 0 && fclose(file) == 0)
        puts("written by a thread");
    return unused;
}

__attribute__((constructor)) static void wait_for_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, write_file, NULL) == 0)
        pthread_join(thread, NULL);
}
