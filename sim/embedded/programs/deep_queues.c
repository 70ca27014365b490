/* Usage: deep_queues posted|unexpected STRIDE DEPTH...
 * Grows that queue to each depth in turn on both of two ranks, with tags STRIDE apart, and times an
 * 8-byte ping-pong that must get past all those entries. For each depth, prints the one-way time in
 * nanoseconds, then the times at which the growing began and the ping-pong began and ended. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ENTRIES = 4096, ROUNDS = 64, PING_TAG = 0, FIRST_TAG = 1 };

static int rank, peer, stride;
static int received[MOST_ENTRIES];
static MPI_Request receives[MOST_ENTRIES];

static void post_entry(int entry)
{
    MPI_Irecv(&received[entry], 1, MPI_INT, peer, FIRST_TAG + entry * stride, MPI_COMM_WORLD,
              &receives[entry]);
}

static void send_entry(int entry)
{
    MPI_Send(&entry, 1, MPI_INT, peer, FIRST_TAG + entry * stride, MPI_COMM_WORLD);
}

static void round_trips(int rounds)
{
    double ball = 0;
    for (int round = 0; round < rounds; round++) {
        if (rank == 0)
            MPI_Send(&ball, 1, MPI_DOUBLE, peer, PING_TAG, MPI_COMM_WORLD);
        MPI_Recv(&ball, 1, MPI_DOUBLE, peer, PING_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(&ball, 1, MPI_DOUBLE, peer, PING_TAG, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    stride = atoi(argv[2]);
    int posted = strcmp(argv[1], "posted") == 0;
    void (*add_entry)(int) = posted ? post_entry : send_entry;
    void (*settle_entry)(int) = posted ? send_entry : post_entry;

    int entries = 0;
    for (int i = 3; i < argc; i++) {
        double growing = MPI_Wtime();
        while (entries < atoi(argv[i]))
            add_entry(entries++);
        round_trips(2);
        double start = MPI_Wtime();
        round_trips(ROUNDS);
        double end = MPI_Wtime();
        if (rank == 0)
            printf("%.3f %.12f %.12f %.12f\n", (end - start) * 1e9 / (2 * ROUNDS), growing, start, end);
    }

    for (int entry = 0; entry < entries; entry++)
        settle_entry(entry);
    for (int entry = 0; entry < entries; entry++) {
        MPI_Wait(&receives[entry], MPI_STATUS_IGNORE);
        if (received[entry] != entry) {
            fprintf(stderr, "receive %d got message %d\n", entry, received[entry]);
            MPI_Abort(MPI_COMM_WORLD, 125);
        }
    }
    MPI_Finalize();
    return 0;
}
