/* Says which of MPI's and OpenMP's functions it finds, as a program, in a library's constructor, or
 * as a kernel for reloads.c. */
#include <dlfcn.h>
#include <stdio.h>

#define EACH_FUNCTION(X)                                                                           \
    X(MPI_Init) X(MPI_Send_c) X(mpi_barrier_) X(GOMP_parallel) X(omp_set_lock) X(__kmpc_fork_call)
#define DECLARE(name) extern void name(void) __attribute__((weak));
EACH_FUNCTION(DECLARE)

__attribute__((constructor)) static void ask(void)
{
#define ASK(name) printf("%s %d %d\n", #name, !!(name), !!dlsym(RTLD_DEFAULT, #name));
    EACH_FUNCTION(ASK)
}

int main(void)
{
}
