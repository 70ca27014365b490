/* Usage: bursts [BYTES COUNT]...
 * Rank 0 sends a burst of COUNT messages to rank 1, which answers once it has them all. Prints the
 * nanoseconds from the first send to that answer, for three kinds of receiver: one that has posted
 * every receive, one that posts them when all the messages have come, and a loop of MPI_Recv. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum Receiver { EARLY, LATE, BLOCKING, RECEIVERS };
enum { DATA_TAG, SIGNAL_TAG };

static int rank;

static void signal_from(int sender)
{
    if (rank == sender)
        MPI_Send(NULL, 0, MPI_BYTE, 1 - rank, SIGNAL_TAG, MPI_COMM_WORLD);
    else
        MPI_Recv(NULL, 0, MPI_BYTE, sender, SIGNAL_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static double burst(enum Receiver receiver, int bytes, int count, char *data, MPI_Request *requests)
{
    for (int i = 0; i < count; i++) {
        requests[i] = MPI_REQUEST_NULL;
        if (rank == 1 && receiver == EARLY)
            MPI_Irecv(data + i * bytes, bytes, MPI_BYTE, 0, DATA_TAG, MPI_COMM_WORLD, &requests[i]);
    }
    signal_from(1);

    double start = MPI_Wtime();
    for (int i = 0; i < count && rank == 0; i++)
        MPI_Isend(data + i * bytes, bytes, MPI_BYTE, 1, DATA_TAG, MPI_COMM_WORLD, &requests[i]);
    if (receiver == LATE)
        signal_from(0);
    for (int i = 0; i < count && rank == 1; i++) {
        if (receiver == LATE)
            MPI_Irecv(data + i * bytes, bytes, MPI_BYTE, 0, DATA_TAG, MPI_COMM_WORLD, &requests[i]);
        if (receiver == BLOCKING)
            MPI_Recv(data + i * bytes, bytes, MPI_BYTE, 0, DATA_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    signal_from(1);
    return (MPI_Wtime() - start) * 1e9;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 1; i + 1 < argc; i += 2) {
        int bytes = atoi(argv[i]), count = atoi(argv[i + 1]);
        char *data = calloc(count, bytes);
        MPI_Request *requests = calloc(count, sizeof *requests);
        double times[RECEIVERS];
        if (!data || !requests)
            MPI_Abort(MPI_COMM_WORLD, 125);
        burst(EARLY, bytes, count, data, requests); /* Warms the cache of translations. */
        for (enum Receiver receiver = EARLY; receiver < RECEIVERS; receiver++)
            times[receiver] = burst(receiver, bytes, count, data, requests);
        if (rank == 0)
            printf("%.3f %.3f %.3f\n", times[EARLY], times[LATE], times[BLOCKING]);
        free(data);
        free(requests);
    }
    MPI_Finalize();
    return 0;
}
