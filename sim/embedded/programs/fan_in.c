/* Usage: fan_in COUNT
 * Every other rank sends rank 0 COUNT messages of 8 bytes, all from the same instant, into receives
 * that are posted already. Prints the nanoseconds until one MPI_Waitall has ended them: first for
 * receives that name their source and tag, then for wildcards. */
#include "together.h"
#include <stdio.h>
#include <stdlib.h>

enum { MOST_MESSAGES = 4096 };

static long long values[MOST_MESSAGES];
static MPI_Request requests[MOST_MESSAGES];
static MPI_Status statuses[MOST_MESSAGES];

static long long value_of(int source, int tag)
{
    return 0x0101010101010101LL * source + tag;
}

static double fan_in(int rank, int senders, int count, int is_wild)
{
    int mine = rank == 0 ? senders * count : count;
    for (int i = 0; i < mine; i++) {
        values[i] = value_of(rank, i);
        if (rank == 0)
            MPI_Irecv(&values[i], 1, MPI_LONG_LONG, is_wild ? MPI_ANY_SOURCE : 1 + i / count,
                      is_wild ? MPI_ANY_TAG : i % count, MPI_COMM_WORLD, &requests[i]);
    }
    double start = start_together();
    for (int i = 0; i < mine && rank > 0; i++)
        MPI_Isend(&values[i], 1, MPI_LONG_LONG, 0, i, MPI_COMM_WORLD, &requests[i]);
    MPI_Waitall(mine, requests, statuses);
    double seconds = MPI_Wtime() - start;

    for (int i = 0; i < mine && rank == 0; i++)
        if (values[i] != value_of(statuses[i].MPI_SOURCE, statuses[i].MPI_TAG)) {
            fprintf(stderr, "message %d came out wrong\n", i);
            MPI_Abort(MPI_COMM_WORLD, 125);
        }
    return seconds;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int count = atoi(argv[1]);
    if ((size - 1) * count > MOST_MESSAGES)
        MPI_Abort(MPI_COMM_WORLD, 125);
    for (int is_wild = 0; is_wild < 2; is_wild++) {
        double seconds = fan_in(rank, size - 1, count, is_wild);
        if (rank == 0)
            printf("%.3f\n", seconds * 1e9);
    }
    MPI_Finalize();
    return 0;
}
