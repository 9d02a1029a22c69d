// One thread sleeps longer than the other, in a region that follows a lambda.
#include <omp.h>
#include <unistd.h>

int main()
{
    auto pause = [](int milliseconds) __attribute__((noinline))
    {
        return usleep(1000 * milliseconds);
    };
    for (int step = 0; step < 20; step++) {
#pragma omp parallel num_threads(2) // @region
        pause(omp_get_thread_num() ? 20 : 2);
    }
}
