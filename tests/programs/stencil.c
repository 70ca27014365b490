/* Usage: stencil ADDITIONS
 * Each of 20 steps computes, trades a little with both neighbours in a ring, and reduces a sum. */

#include "check.h"

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2);
    const int neighbours[2] = {(rank + 1) % size, (rank + size - 1) % size};
    static double edges[4][512];
    volatile double sum = 0;
    for (int step = 0; step < 20; step++) {
        MPI_Request requests[4];
        for (int side = 0; side < 2; side++)
            MPI_Irecv(edges[side], 512, MPI_DOUBLE, neighbours[side], step, WORLD, &requests[side]);
        for (int left = atoi(argv[1]); left > 0; left--) sum += 1;
        for (int side = 0; side < 2; side++)
            MPI_Isend(edges[2 + side], 512, MPI_DOUBLE, neighbours[side], step, WORLD, &requests[2 + side]);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        double own = sum, total;
        MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, WORLD);
        CHECK(total == own * size);
    }
    return finish();
}
