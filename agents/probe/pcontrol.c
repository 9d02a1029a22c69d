/* MPI_Pcontrol(0) pauses the search of a rank, and level 1 resumes it. The call is alike in all
 * MPIs. The standard gives other levels other meanings, so they change nothing. */
#include "agents/probe/hooks.h"
#include "agents/wire/pauses.h"

static void control(int level)
{
    if (probe_memory && (level == 0 || level == 1))
        pause_set(probe_memory, PAUSE_BY_PROGRAM, level == 0);
}

/* Another tool may take a few pointers or integers after the level, and gets them. */
WRAP(int, MPI_Pcontrol, (int level, void *a, void *b, void *c, void *d, void *e))
{
    control(level);
    return ((int (*)(int, ...))hook_next(&hook_MPI_Pcontrol))(level, a, b, c, d, e);
}

#define FORTRAN(name)                                                                              \
    WRAP(void, name, (const int *level, void *a, void *b, void *c))                                \
    {                                                                                              \
        control(*level);                                                                           \
        HIDDEN(name)(level, a, b, c);                                                              \
    }

FORTRAN(mpi_pcontrol_)
FORTRAN(mpi_pcontrol_f08_)
