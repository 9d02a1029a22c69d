#include "agents/probe/mpi/kept.h"

#include <errno.h>
#include <stdlib.h>

enum { LEAST_ROOM = 32 };

struct kept_block *_Atomic spare_block;

void kept_free(struct kept_block *block)
{
    int saved = errno;
    free(block);
    errno = saved;
}

struct kept_block *kept_enlarge(struct kept_block *block, size_t room)
{
    kept_free(block);
    room = room < LEAST_ROOM ? LEAST_ROOM : room + room % 2; /* which aligns the handles */
    block = quiet_calloc(1, sizeof *block + room * (sizeof(MPI_Status) + sizeof(MPI_Request)));
    if (block)
        block->room = room;
    return block;
}
