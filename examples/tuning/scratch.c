/* Smooths a signal, with a work array that is allocated anew in each step. The allocator gives so
 * large a block back to the kernel, which must then supply and clear its pages again. */
#include <stdio.h>
#include <stdlib.h>

enum { LENGTH = 5000000, STEPS = 30 };

static void smooth(double *signal)
{
    double *work = malloc(LENGTH * sizeof *work);
    if (!work)
        abort();
    for (int i = 1; i < LENGTH - 1; i++)
        work[i] = (signal[i - 1] + signal[i + 1]) / 2;
    for (int i = 1; i < LENGTH - 1; i++)
        signal[i] = (signal[i] + work[i]) / 2;
    free(work);
}

int main(void)
{
    static double signal[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        signal[i] = i % 100;
    for (int step = 0; step < STEPS; step++)
        smooth(signal);
    printf("%.6f\n", signal[LENGTH / 2]);
    return 0;
}
