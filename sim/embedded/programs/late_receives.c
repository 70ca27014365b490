/* Usage: late_receives
 * Rank 0 receives 8-byte messages that have come already. It prints the nanoseconds of one MPI_Recv
 * alone, and of each in a row of many; and then those that it takes for each request as a server, which
 * probes and receives while all the other ranks send. */
#include <mpi.h>
#include <stdio.h>

enum { DATA_TAG, SIGNAL_TAG, ROW = 1000, REQUESTS = 500 };

static int rank, size;
static double data;

static double receive_late(int count)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == size - 1) {
        for (int i = 0; i < count; i++)
            MPI_Send(&data, 1, MPI_DOUBLE, 0, DATA_TAG, MPI_COMM_WORLD);
        MPI_Send(NULL, 0, MPI_BYTE, 0, SIGNAL_TAG, MPI_COMM_WORLD);
    }
    if (rank != 0)
        return 0;
    MPI_Recv(NULL, 0, MPI_BYTE, size - 1, SIGNAL_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    double start = MPI_Wtime();
    for (int i = 0; i < count; i++)
        MPI_Recv(&data, 1, MPI_DOUBLE, size - 1, DATA_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return (MPI_Wtime() - start) * 1e9 / count;
}

static double serve(void)
{
    int count = REQUESTS * (size - 1);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int i = 0; i < REQUESTS && rank != 0; i++)
        MPI_Send(&data, 1, MPI_DOUBLE, 0, i, MPI_COMM_WORLD);
    for (int i = 0; i < count && rank == 0; i++) {
        MPI_Status status;
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        MPI_Recv(&data, 1, MPI_DOUBLE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, &status);
    }
    return (MPI_Wtime() - start) * 1e9 / count;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double alone = receive_late(1), in_a_row = receive_late(ROW), served = serve();
    if (rank == 0)
        printf("%.3f %.3f %.3f\n", alone, in_a_row, served);
    MPI_Finalize();
    return 0;
}
