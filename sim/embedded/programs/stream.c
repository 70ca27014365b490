/* Usage: stream BYTES COUNT [BYTES COUNT]...
 * Rank 0 sends COUNT messages to receives that are posted already. For each size, prints the time
 * from one arrival to the next, in nanoseconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_BYTES = 1 << 20, MOST_COUNT = 1024, PAGE = 4096 };

static _Alignas(PAGE) unsigned char buffer[MOST_BYTES];
static MPI_Request requests[MOST_COUNT];

static double stream(int rank, int bytes, int count)
{
    for (int i = 0; i < count && rank == 1; i++)
        MPI_Irecv(buffer, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < count && rank == 0; i++)
        MPI_Isend(buffer, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[i]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    double start = MPI_Wtime();
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    return (MPI_Wtime() - start) * 1e9 / (count - 1);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 1; i + 1 < argc; i += 2) {
        int bytes = atoi(argv[i]), count = atoi(argv[i + 1]);
        stream(rank, bytes, 2); /* Warms the translation cache. */
        double gap = stream(rank, bytes, count);
        if (rank == 1)
            printf("%.3f\n", gap);
    }
    MPI_Finalize();
    return 0;
}
