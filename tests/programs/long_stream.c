/* Every other rank sends rank 0 numbered messages, eager and rendezvous by turns, while it stalls
 * now and then. Argument: messages per sender. */

#include "check.h"

enum { BATCH = 50, MOST_SENDERS = 15 };

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2);
    int count = atoi(argv[1]), numbers[BATCH], next[MOST_SENDERS + 1] = {0};
    MPI_Request requests[BATCH];
    MPI_Status statuses[BATCH];
    for (int first = 0; first < (rank == 0 ? count * (size - 1) : count); first += BATCH) {
        if (rank == 0 && first % (3 * BATCH) == 0) be_late();
        for (int i = 0; i < BATCH; i++) {
            numbers[i] = first + i;
            if (rank == 0)
                MPI_Irecv(&numbers[i], 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[i]);
            else
                (i % 2 ? MPI_Issend : MPI_Isend)(&numbers[i], 1, MPI_INT, 0, 0, WORLD,
                                                 &requests[i]);
        }
        MPI_Waitall(BATCH, requests, statuses);
        for (int i = 0; rank == 0 && i < BATCH; i++)
            CHECK(numbers[i] == next[statuses[i].MPI_SOURCE]++);
    }
    return finish();
}
