/* Usage: incast BYTES
 * Every other rank sends that much to rank 0, all at once. */

#include "check.h"

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2);
    int bytes = atoi(argv[1]);
    unsigned char *blocks = guarded(size * bytes);
    if (rank == 0) {
        MPI_Request requests[size];
        for (int from = 1; from < size; from++)
            MPI_Irecv(blocks + from * bytes, bytes, MPI_BYTE, from, 0, WORLD, &requests[from]);
        for (int from = 1; from < size; from++) {
            MPI_Wait(&requests[from], MPI_STATUS_IGNORE);
            CHECK(holds(blocks + from * bytes, bytes, from));
        }
    } else {
        fill(blocks, bytes, rank);
        MPI_Send(blocks, bytes, MPI_BYTE, 0, 0, WORLD);
    }
    release(blocks, size * bytes);
    return finish();
}
