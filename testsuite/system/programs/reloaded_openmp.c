/* A kernel for reloads.c that gives 100 times FACTOR. */
#ifndef FACTOR
#define FACTOR 1
#endif

int kernel(void);
int kernel(void)
{
    int sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic)
    for (int i = 0; i < 100; i++)
        sum += FACTOR;
    return sum;
}
