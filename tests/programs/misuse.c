/* Makes, on rank 0, the mistake that its argument names. */

#include "check.h"
#include <limits.h>
#include <stdint.h>

int main(int argc, char **argv) {
    const char *mistake = argc == 2 ? argv[1] : "";
    int values[2] = {0};
    MPI_Comm comm;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    start();
#define IS(name) (rank == 0 && strcmp(mistake, name) == 0)
    if (IS("rank")) MPI_Send(values, 1, MPI_INT, size, 0, WORLD);
    if (IS("tag")) MPI_Send(values, 1, MPI_INT, 1, INT_MAX, WORLD);
    if (IS("length")) MPI_Send(values, INT_MAX, MPI_INT, 1, 0, WORLD);
    if (IS("op")) MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_FLOAT, MPI_BAND, WORLD);
    if (IS("truncate"))
        MPI_Sendrecv(values, 2, MPI_INT, 0, 0, requests, 1, MPI_INT, 0, 0, WORLD, statuses);
    if (IS("unsupported")) MPI_Comm_join(0, &comm);
    if (IS("address")) MPI_Recv((void *)(UINT64_C(1) << 60), 1, MPI_INT, 1, 0, WORLD, statuses);
    if (IS("contexts"))
        for (;;) MPI_Comm_dup(MPI_COMM_SELF, &comm);
    if (IS("waitall")) {
        MPI_Irecv(&values[0], 1, MPI_INT, MPI_ANY_SOURCE, 7, WORLD, &requests[0]);
        MPI_Issend(&values[1], 1, MPI_INT, 1, 8, WORLD, &requests[1]);
        MPI_Waitall(2, requests, statuses);
    }
    if (IS("collective")) MPI_Bcast(values, 1, MPI_INT, 1, WORLD);
    MPI_Finalize();
    if (IS("late")) MPI_Barrier(WORLD);
    return 0;
}
