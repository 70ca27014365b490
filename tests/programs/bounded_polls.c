/* Usage: bounded_polls COUNT
 * Tests a receive COUNT times in vain, as a program does between slices of its work. */

#include "check.h"

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2);
    int value, done;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, rank, 0, WORLD, &request);
    for (int left = atoi(argv[1]); left > 0; left--) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return finish();
}
