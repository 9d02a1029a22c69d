/* Simulates a Fortran binding whose integers have eight bytes, and a program that uses it. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

void mpi_get_version_(int64_t *version, int64_t *subversion, int64_t *error);
void mpi_init_(int64_t *error);
void mpi_barrier_(const int64_t *comm, int64_t *error);
void mpi_finalize_(int64_t *error);

#ifdef BINDING
void mpi_get_version_(int64_t *version, int64_t *subversion, int64_t *error)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    *error = MPI_SUCCESS;
}

void mpi_init_(int64_t *error)
{
    *error = PMPI_Init(NULL, NULL);
}

void mpi_barrier_(const int64_t *comm, int64_t *error)
{
    *error = PMPI_Barrier(PMPI_Comm_f2c((MPI_Fint)*comm));
}

void mpi_finalize_(int64_t *error)
{
    *error = PMPI_Finalize();
}
#else
int main(void)
{
    int64_t errors[] = {-1, -1, -1};
    mpi_init_(&errors[0]);
    mpi_barrier_(&(int64_t){MPI_Comm_c2f(MPI_COMM_WORLD)}, &errors[1]);
    mpi_finalize_(&errors[2]);
    printf("errors %ld %ld %ld\n", errors[0], errors[1], errors[2]);
}
#endif
