/* Usage: mismatched barrier|reduce|nonblocking
 * Rank 0 calls a collective that the others do not call in the same way. */

#include "check.h"

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2);
    int values[2] = {0}, sums[2];
    MPI_Request request;
    if (strcmp(argv[1], "nonblocking") == 0) {
        if (rank == 0) MPI_Ibarrier(WORLD, &request);
        MPI_Recv(values, 1, MPI_INT, !rank, 0, WORLD, MPI_STATUS_IGNORE);
    } else if (strcmp(argv[1], "reduce") == 0)
        MPI_Reduce(values, sums, 1 + rank, MPI_INT, MPI_SUM, rank, WORLD);
    else if (rank == 0)
        MPI_Barrier(WORLD);
    return finish();
}
