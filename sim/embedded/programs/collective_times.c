/* Usage: collective_times WHAT BYTES [WHAT BYTES]...
 * WHAT is barrier, bcast, reduce, allreduce, iallreduce, allreduce-bf16, reduce-scatter, allgather,
 * or transfer: half a round trip between ranks 0 and 1. BYTES is that of all ranks' blocks together.
 * For each, prints in nanoseconds the mean time of a call on the slowest rank, and how much of that
 * is still spent in MPI if the rank computes for as long. Only iallreduce can hide any. Sleeping
 * stands in for computing: it drives no progress. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PAGE = 4096, SHORT_BYTES = 4096, SHORT_ROUNDS = 8, WARMED_BYTES = 1 << 20 };

static int rank, size;
static double *vector, *result;

static int is(const char *what, const char *name) { return strcmp(what, name) == 0; }

static void call(const char *what, int count, long computing_ns)
{
    if (is(what, "barrier")) {
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (is(what, "bcast")) {
        MPI_Bcast(rank == 0 ? vector : result, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    } else if (is(what, "reduce")) {
        MPI_Reduce(vector, result, count, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    } else if (is(what, "allreduce")) {
        MPI_Allreduce(vector, result, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    } else if (is(what, "allreduce-bf16")) {
        MPI_Allreduce(vector, result, 4 * count, MPIX_BFLOAT16, MPI_SUM, MPI_COMM_WORLD);
    } else if (is(what, "reduce-scatter")) {
        MPI_Reduce_scatter_block(vector, result, count / size, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    } else if (is(what, "allgather")) {
        MPI_Allgather(vector, count / size, MPI_DOUBLE, result, count / size, MPI_DOUBLE,
                      MPI_COMM_WORLD);
    } else if (is(what, "iallreduce")) {
        struct timespec computing = {computing_ns / 1000000000, computing_ns % 1000000000};
        MPI_Request request;
        MPI_Iallreduce(vector, result, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
        nanosleep(&computing, NULL);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (rank == 0) {
        MPI_Send(vector, count, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(result, count, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        MPI_Recv(result, count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(vector, count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
}

static double time_in_mpi(const char *what, int count, int rounds, long computing_ns)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int round = 0; round < rounds; round++)
        call(what, count, computing_ns);
    double ns = (MPI_Wtime() - start) * 1e9 / rounds - computing_ns;
    MPI_Allreduce(MPI_IN_PLACE, &ns, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return is(what, "transfer") ? ns / 2 : ns;
}

static void check_sums(int count)
{
    for (int i = 0; i < count; i++)
        if (result[i] != (double)size * i + size * (size - 1) / 2) {
            fprintf(stderr, "element %d of %d came out wrong\n", i, count);
            MPI_Abort(MPI_COMM_WORLD, 125);
        }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int arg = 1; arg + 1 < argc; arg += 2) {
        const char *what = argv[arg];
        int bytes = atoi(argv[arg + 1]), count = bytes / sizeof(double);
        vector = aligned_alloc(PAGE, (bytes / PAGE + 1) * PAGE);
        result = aligned_alloc(PAGE, (bytes / PAGE + 1) * PAGE);
        if (!vector || !result)
            MPI_Abort(MPI_COMM_WORLD, 125);
        for (int i = 0; i < count; i++)
            vector[i] = rank + i, result[i] = -1;

        /* One call warms the cache of translations, unless the buffers are too long for it. Only
         * calls that hold every rank can be repeated: the others would overlap. */
        if (bytes < WARMED_BYTES)
            call(what, count, 0);
        int holds_all = is(what, "barrier") || is(what, "allreduce") || is(what, "allgather");
        int rounds = holds_all && bytes <= SHORT_BYTES ? SHORT_ROUNDS : 1;
        double alone = time_in_mpi(what, count, rounds, 0);
        double exposed = is(what, "iallreduce") ? time_in_mpi(what, count, 1, (long)alone) : alone;
        if (is(what, "allreduce") || is(what, "iallreduce") || (is(what, "reduce") && rank == 0))
            check_sums(count);
        if (rank == 0)
            printf("%.3f %.3f\n", alone, exposed);
        free(vector);
        free(result);
    }
    MPI_Finalize();
    return 0;
}
