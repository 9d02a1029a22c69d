/* A well-behaved program, for tests of what surrounds it. */
#include "tally.h"

int main(void)
{
    begin(MPI_THREAD_SINGLE);
    for (int i = 0; i < 200; i++) {
        pass_round(WORLD, i % 3);
        COMPUTE(0.0005);
    }
    return end();
}
