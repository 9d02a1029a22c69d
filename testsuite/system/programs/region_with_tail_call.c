/* The function of the region ends in a jump to the C library. */
#include <omp.h>
#include <unistd.h>

__attribute__((noinline)) static void poll_devices(void)
{
#pragma omp parallel num_threads(2)
    usleep(omp_get_thread_num() ? 20000 : 2000);
}

int main(void)
{
    for (int step = 0; step < 40; step++)
        poll_devices();
    return 0;
}
