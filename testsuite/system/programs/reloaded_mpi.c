/* A kernel for reloads.c that gives 100 times FACTOR. With SERIAL it brings its own stand-ins for
 * MPI, as the serial builds of many codes do. */
#ifndef FACTOR
#define FACTOR 1
#endif

int MPI_Initialized(int *flag);
int MPI_Init(int *count, char ***arguments);
int MPI_Pcontrol(int level, ...);

#ifdef SERIAL
int MPI_Initialized(int *flag)
{
    return *flag = 0;
}

int MPI_Init(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    return 90 * FACTOR;
}

int MPI_Pcontrol(int level, ...)
{
    return level * 10 * FACTOR;
}
#endif

int kernel(void);
int kernel(void)
{
    int started = 0;
    MPI_Initialized(&started);
    int sum = (started ? 0 : MPI_Init(0, 0)) + MPI_Pcontrol(1);
    return sum ? sum : 100 * FACTOR;
}
