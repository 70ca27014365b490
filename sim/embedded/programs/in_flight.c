/* Usage: in_flight WINDOW [BYTES ROUNDS]...
 * Each rank of the first half streams to its partner in the second. In a round it starts WINDOW
 * sends while the partner starts as many receives, and the partner answers once it has them all.
 * For each size, prints the slowest pair's nanoseconds for a round. */
#include "together.h"
#include <stdio.h>
#include <stdlib.h>

enum { MOST_BYTES = 4 << 20, WIDEST_WINDOW = 1024, PAGE = 4096 };
enum { DATA_TAG, ANSWER_TAG };

static _Alignas(PAGE) unsigned char buffer[MOST_BYTES];
static MPI_Request requests[WIDEST_WINDOW];
static int is_sender, partner;

static void one_round(int window, int bytes)
{
    for (int i = 0; i < window; i++)
        if (is_sender)
            MPI_Isend(buffer, bytes, MPI_BYTE, partner, DATA_TAG, MPI_COMM_WORLD, &requests[i]);
        else
            MPI_Irecv(buffer, bytes, MPI_BYTE, partner, DATA_TAG, MPI_COMM_WORLD, &requests[i]);
    MPI_Waitall(window, requests, MPI_STATUSES_IGNORE);
    if (is_sender)
        MPI_Recv(NULL, 0, MPI_BYTE, partner, ANSWER_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(NULL, 0, MPI_BYTE, partner, ANSWER_TAG, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    is_sender = rank < size / 2;
    partner = (rank + size / 2) % size;

    for (int i = 2; i + 1 < argc; i += 2) {
        int window = atoi(argv[1]), bytes = atoi(argv[i]), rounds = atoi(argv[i + 1]);
        one_round(1, bytes); /* Warms the translation cache. */
        double start = start_together();
        for (int round = 0; round < rounds; round++)
            one_round(window, bytes);
        double seconds = MPI_Wtime() - start, slowest;
        MPI_Reduce(&seconds, &slowest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
        if (rank == 0)
            printf("%.3f\n", slowest * 1e9 / rounds);
    }
    MPI_Finalize();
    return 0;
}
