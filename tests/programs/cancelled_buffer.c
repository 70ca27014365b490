/* On three ranks, two to a node. Rank 0 cancels a long send to the other node, fills the buffer anew,
 * and sends it to its neighbour. */

#include "check.h"

enum { BYTES = 256 << 10 };

int main(void) {
    start();
    CHECK(size == 3);
    static unsigned char buffer[BYTES];
    if (rank == 0) {
        MPI_Request request;
        MPI_Status status;
        int is_cancelled;
        fill(buffer, BYTES, 1);
        MPI_Isend(buffer, BYTES, MPI_BYTE, 2, 0, WORLD, &request);
        MPI_Cancel(&request);
        MPI_Wait(&request, &status);
        MPI_Test_cancelled(&status, &is_cancelled);
        CHECK(is_cancelled);
        fill(buffer, BYTES, 2);
        MPI_Send(buffer, BYTES, MPI_BYTE, 1, 0, WORLD);
    } else if (rank == 1) {
        MPI_Recv(buffer, BYTES, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(holds(buffer, BYTES, 2));
    }
    return finish();
}
