/* MPI_Pcontrol(0) pauses the search of a rank, and level 1 resumes it. The call is alike in all
 * MPIs. The standard gives other levels other meanings, so they change nothing. */
#include "agents/probe/probe.h"
#include "agents/wire/pauses.h"

#include <errno.h>

static void control(int level)
{
    if (probe_memory && (level == 0 || level == 1))
        pause_set(probe_memory, PAUSE_BY_PROGRAM, level == 0);
}

static function *next_of(function *_Atomic *next, const char *name)
{
    int saved = errno;
    if (!*next)
        *next = (function *)probe_find_hidden(name);
    errno = saved;
    return *next;
}

/* Another tool may take a few pointers or integers after the level, and gets them. */
EXPORT int MPI_Pcontrol(int level, void *a, void *b, void *c, void *d, void *e);
int MPI_Pcontrol(int level, void *a, void *b, void *c, void *d, void *e)
{
    static function *_Atomic next;
    control(level);
    return next_of(&next, __func__) ? ((int (*)(int, ...))next)(level, a, b, c, d, e) : 0;
}

#define FORTRAN(name)                                                                              \
    EXPORT void name(const int *level, void *a, void *b, void *c);                                 \
    void name(const int *level, void *a, void *b, void *c)                                         \
    {                                                                                              \
        static function *_Atomic next;                                                             \
        control(*level);                                                                           \
        if (next_of(&next, #name))                                                                 \
            ((__typeof__(name) *)next)(level, a, b, c);                                            \
    }

FORTRAN(mpi_pcontrol_)
FORTRAN(mpi_pcontrol_f08_)
