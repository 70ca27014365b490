/* Usage: overlap BYTES...
 * Rank 0 starts an MPI_Isend and rank 1 an MPI_Irecv, and both wait. Then they do so again, but
 * first compute for as long as that took. Prints in nanoseconds the transfer's time, and the most
 * that either rank then still spent in MPI. Sleeping stands in for computing: it drives no progress. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int rank;

/* The longer of the two ranks' times inside MPI. */
static double transfer(char *data, int bytes, long computing_ns)
{
    struct timespec computing = {computing_ns / 1000000000, computing_ns % 1000000000};
    MPI_Request request;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (rank == 0)
        MPI_Isend(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Irecv(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    nanosleep(&computing, NULL);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    double inside = (MPI_Wtime() - start) * 1e9 - computing_ns;
    MPI_Allreduce(MPI_IN_PLACE, &inside, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return inside;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 1; i < argc; i++) {
        int bytes = atoi(argv[i]);
        char *data = calloc(bytes, 1);
        if (!data)
            MPI_Abort(MPI_COMM_WORLD, 125);
        transfer(data, bytes, 0); /* Warms the cache of translations. */
        double alone = transfer(data, bytes, 0);
        double exposed = transfer(data, bytes, (long)alone);
        if (rank == 0)
            printf("%.3f %.3f\n", alone, exposed);
        free(data);
    }
    MPI_Finalize();
    return 0;
}
