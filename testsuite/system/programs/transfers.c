/* Half a second of tiny exchanges, then a second of large messages. */
#include "tally.h"

enum { LARGE = 1 << 20 };

/* Whether rank 0 has time left. */
static int before(double deadline)
{
    int more = MPI_Wtime() < deadline;
    MPI_Bcast(&more, 1, MPI_INT, 0, WORLD);
    return more;
}

int main(void)
{
    static int block[LARGE];
    begin(MPI_THREAD_SINGLE);
    for (double deadline = MPI_Wtime() + 0.5; before(deadline);)
        pass_rounds(2000);
    for (double deadline = MPI_Wtime() + 1; before(deadline);) {
        if (rank == 0) {
            MPI_Send(block, LARGE, MPI_INT, 1, 0, WORLD);
            tally(1, LARGE);
        } else {
            MPI_Recv(block, LARGE, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); // @delivery
        }
    }
    return end();
}
