/* Usage: polled_wait MICROSECONDS
 * Rank 0 sleeps, and sends to all. Polling ends when waiting would, give or take one poll. */

#include "check.h"

static double receive(int polls, int microseconds) {
    MPI_Request request;
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    if (rank == 0) {
        usleep(microseconds);
        for (int to = 1; to < size; to++) MPI_Send(NULL, 0, MPI_INT, to, 0, WORLD);
    } else {
        MPI_Irecv(NULL, 0, MPI_INT, 0, 0, WORLD, &request);
        for (int done = !polls; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return MPI_Wtime() - start;
}

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2);
    receive(0, 10);
    double late = receive(1, atoi(argv[1])) - receive(0, atoi(argv[1]));
    CHECK(-200e-9 < late && late < 200e-9);
    return finish();
}
