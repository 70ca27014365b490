/* Usage: blocking_stream BYTES
 * Rank 0 sends by MPI_Send from one buffer, which it fills anew at once. Rank 1 prints the Gb/s. */

#include "check.h"

enum { MESSAGES = 500 };

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2 && size == 2);
    int bytes = atoi(argv[1]);
    unsigned char(*buffers)[bytes] = calloc(MESSAGES, bytes);
    MPI_Request requests[MESSAGES];
    for (int i = 0; i < MESSAGES && rank == 1; i++)
        MPI_Irecv(buffers[i], bytes, MPI_BYTE, 0, i, WORLD, &requests[i]);
    MPI_Barrier(WORLD);
    double started = MPI_Wtime();
    for (int i = 0; i < MESSAGES && rank == 0; i++) {
        fill(buffers[0], bytes, i);
        MPI_Send(buffers[0], bytes, MPI_BYTE, 1, i, WORLD);
    }
    if (rank == 1) {
        MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
        printf("%f\n", 8e-9 * MESSAGES * bytes / (MPI_Wtime() - started));
        for (int i = 0; i < MESSAGES; i++) CHECK(holds(buffers[i], bytes, i));
    }
    free(buffers);
    MPI_Finalize();
    return 0;
}
