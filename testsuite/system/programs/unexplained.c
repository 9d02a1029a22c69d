/* Spends a second in a way that is slow, but that no property knows: the argument says which. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { NODES = 1 << 20, STRIDE = 524309 };

static struct node {
    struct node *next;
    long value;
} nodes[NODES];

__attribute__((noinline)) static long walk(const struct node *node)
{
    long sum = 0;
    for (; node; node = node->next)
        sum += node->value; // @walk
    return sum;
}

int main(int count, char **arguments)
{
    if (strcmp(arguments[count - 1], "sleep") == 0)
        return usleep(500000) != 0; // @sleep
    long at = 0, sum = 0;
    for (long i = 1; i < NODES; i++) {
        long next = (5 * at + STRIDE) % NODES;
        nodes[at] = (struct node){&nodes[next], i};
        at = next;
    }
    while (clock() < CLOCKS_PER_SEC) {
        sum = walk(nodes);
        __asm__ volatile("" : : "r"(sum) : "memory");
    }
    printf("%ld\n", sum);
}
