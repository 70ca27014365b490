/* 1 MiB in blocks of 512 bytes with gaps, at both ends. It is plain MPI: under `--preset dpu` the
 * cards gather and scatter it, and otherwise the hosts do.
 *
 *     matchwire cc -O2 -o strided examples/handlers/strided.c
 *     matchwire run -n 2 --preset dpu --set host.compute=none ./strided
 */

#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { BLOCKS = 2048, BLOCK = 64, STRIDE = 128 };

/* A block that crosses a multiple of 512 bytes takes the sender's card two reads. */
static _Alignas(512) double matrix[BLOCKS][STRIDE];
static MPI_Datatype columns;
static int rank;

/* The longer of the two ranks' times for one message, with so much other work before the wait. */
static double transfer(double work_seconds) {
    MPI_Request request;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (rank == 0)
        MPI_Isend(matrix, 1, columns, 1, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Irecv(matrix, 1, columns, 0, 0, MPI_COMM_WORLD, &request);
    /* It stands for computing: time passes, and MPI is not called. */
    if (work_seconds > 0) nanosleep(&(struct timespec){0, work_seconds * 1e9}, NULL);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

int main(void) {
    int size, wrong = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != 2) {
        fputs("strided needs 2 ranks\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Type_vector(BLOCKS, BLOCK, STRIDE, MPI_DOUBLE, &columns);
    MPI_Type_commit(&columns);
    for (int i = 0; i < BLOCKS; i++)
        for (int j = 0; j < STRIDE; j++) matrix[i][j] = rank == 0 ? i * STRIDE + j : -1;

    transfer(0); /* The first also loads the handler. */
    double alone = transfer(0), exposed = transfer(alone) - alone;

    for (int i = 0; i < BLOCKS; i++)
        for (int j = 0; j < STRIDE; j++)
            wrong += matrix[i][j] != (rank == 0 || j < BLOCK ? i * STRIDE + j : -1);
    if (wrong) {
        fprintf(stderr, "rank %d: %d elements are wrong\n", rank, wrong);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (rank == 1)
        printf("%.1f Gb/s, %.1f%% hidden behind computing, %.1f us of the host's time\n",
               BLOCKS * BLOCK * sizeof(double) * 8 / alone / 1e9, 100 * (1 - exposed / alone),
               exposed * 1e6);
    MPI_Type_free(&columns);
    MPI_Finalize();
    return 0;
}
