#include "agents/import/relay.h"

#include "base/vec.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

enum { BLOCKS = 8, BLOCK = 1 << 13, STRIDE = 8 }; /* the last: blocks between words to the trace */

struct block {
    struct event events[BLOCK];
    struct location *locations[BLOCK];
    size_t count; /* only the last block is not full */
    double share;
};

struct relay {
    struct replay *trace;
    struct block blocks[BLOCKS];
    size_t passed, played;
    sem_t empty, full;
    pthread_t thread;
    bool threaded;
    atomic_bool enough;
};

/* Returns whether more blocks follow. */
static bool play_block(struct relay *relay)
{
    while (sem_wait(&relay->full) < 0) {
    }
    const struct block *block = &relay->blocks[relay->played % BLOCKS];
    size_t count = block->count;
    bool wanted = !relay->enough && (relay->played % STRIDE || !relay->played ||
                                     trace_advance(relay->trace, block->share));
    for (size_t i = 0; wanted && i < count; i++) {
        __builtin_prefetch(&block->events[(i + 16) % BLOCK]);
        trace_event(relay->trace, block->locations[i], &block->events[i]);
    }
    relay->enough = !wanted;
    relay->played++;
    sem_post(&relay->empty);
    return count == BLOCK;
}

static void *play_all(void *relay)
{
    while (play_block(relay)) {
    }
    return NULL;
}

struct relay *relay_begin(struct replay *trace)
{
    struct relay *relay = xcalloc(1, sizeof *relay);
    relay->trace = trace;
    sem_init(&relay->empty, 0, BLOCKS - 1);
    sem_init(&relay->full, 0, 0);
    relay->threaded = pthread_create(&relay->thread, NULL, play_all, relay) == 0;
    return relay;
}

static void hand_over(struct relay *relay)
{
    sem_post(&relay->full);
    if (!relay->threaded)
        play_block(relay);
    while (sem_wait(&relay->empty) < 0) {
    }
    relay->blocks[++relay->passed % BLOCKS].count = 0;
}

bool relay_pass(struct relay *relay, struct location *location, const struct event *events,
                size_t count, double share)
{
    while (count) {
        struct block *block = &relay->blocks[relay->passed % BLOCKS];
        size_t taken = count < BLOCK - block->count ? count : BLOCK - block->count;
        memcpy(block->events + block->count, events, taken * sizeof *events);
        for (size_t i = 0; i < taken; i++)
            block->locations[block->count + i] = location;
        block->count += taken;
        block->share = share;
        events += taken;
        count -= taken;
        if (block->count == BLOCK)
            hand_over(relay);
    }
    return !relay->enough;
}

void relay_end(struct relay *relay)
{
    hand_over(relay);
    if (relay->threaded)
        pthread_join(relay->thread, NULL);
    sem_destroy(&relay->empty);
    sem_destroy(&relay->full);
    free(relay);
}
