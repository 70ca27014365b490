/* Fills one of rank 1's queues, and empties it in reverse; then does so again.
 * Arguments: "posted" or "unexpected", the entries, and the bytes in each message. */

#include "check.h"

int main(int argc, char **argv) {
    start();
    CHECK(argc == 4);
    int first = strcmp(argv[1], "posted") == 0, entries = atoi(argv[2]), length = atoi(argv[3]);
    MPI_Request *requests = malloc(entries * sizeof *requests);
    for (int round = 0; round < 2; round++) {
        unsigned char *bytes = guarded(entries * length);
        if (rank != first) MPI_Barrier(WORLD);
        if (rank != first) be_late();
        for (int i = 0; i < entries; i++) {
            int tag = rank == first ? i : entries - 1 - i;
            unsigned char *message = bytes + tag * length;
            if (rank == 0) fill(message, length, round + tag);
            if (rank == 0) MPI_Isend(message, length, MPI_BYTE, 1, tag, WORLD, &requests[tag]);
            if (rank == 1) MPI_Irecv(message, length, MPI_BYTE, 0, tag, WORLD, &requests[tag]);
        }
        if (rank == first) MPI_Barrier(WORLD);
        for (int tag = 0; tag < entries; tag++) {
            MPI_Wait(&requests[tag], MPI_STATUS_IGNORE);
            CHECK(holds(bytes + tag * length, length, round + tag));
        }
        release(bytes, entries * length);
        MPI_Barrier(WORLD);
    }
    free(requests);
    return finish();
}
