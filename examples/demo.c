/* What `matchwire demo` runs: four things that a network card can do for MPI.
 *
 *     matchwire cc -o demo examples/demo.c
 *     matchwire run -n 4 ./demo
 */
#include <mpi.h>
#include <stdio.h>

enum { WAITING_RECEIVES = 200, LONG_BYTES = 256 << 10, PING_TAG = 0 };

static int rank, size;

/* Half the time of a round trip between ranks 0 and 1, in nanoseconds. */
static double ping_pong(int bytes, int rounds)
{
    static char buffer[LONG_BYTES];
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int round = 0; round < rounds && rank < 2; round++) {
        if (rank == 0)
            MPI_Send(buffer, bytes, MPI_CHAR, 1, PING_TAG, MPI_COMM_WORLD);
        MPI_Recv(buffer, bytes, MPI_CHAR, 1 - rank, PING_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(buffer, bytes, MPI_CHAR, 0, PING_TAG, MPI_COMM_WORLD);
    }
    return (MPI_Wtime() - start) * 1e9 / (2 * rounds);
}

/* The same, while rank 0 has many older receives that every message must get past. */
static double ping_pong_behind_receives(int bytes, int rounds)
{
    MPI_Request requests[WAITING_RECEIVES];
    for (int i = 0; i < WAITING_RECEIVES && rank == 0; i++)
        MPI_Irecv(NULL, 0, MPI_CHAR, 1, 1 + i, MPI_COMM_WORLD, &requests[i]);

    double nanoseconds = ping_pong(bytes, rounds);

    for (int i = 0; i < WAITING_RECEIVES && rank == 1; i++)
        MPI_Send(NULL, 0, MPI_CHAR, 0, 1 + i, MPI_COMM_WORLD);
    for (int i = 0; i < WAITING_RECEIVES && rank == 0; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    return nanoseconds;
}

/* The time to add up one number from every rank, in nanoseconds. */
static double add_up(int *sum)
{
    int mine = rank + 1;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    MPI_Allreduce(&mine, sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return (MPI_Wtime() - start) * 1e9;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    int sum;
    double alone = ping_pong(8, 50);
    double behind = ping_pong_behind_receives(8, 50);
    double gbit_s = 8.0 * LONG_BYTES / ping_pong(LONG_BYTES, 1);
    double reduction = add_up(&sum);

    if (rank == 0) {
        printf("Measured by the program, in simulated time:\n");
        printf("%8.0f ns    for 8 bytes to go from one rank to another\n", alone);
        printf("%8.0f ns    for the same behind %d waiting receives\n", behind, WAITING_RECEIVES);
        printf("%8.1f Gb/s  for a message of %d KiB\n", gbit_s, LONG_BYTES >> 10);
        printf("%8.0f ns    for %d ranks to add up 1 to %d and get %d\n\n", reduction, size, size, sum);
    }
    MPI_Finalize();
    return sum == size * (size + 1) / 2 ? 0 : 1;
}
