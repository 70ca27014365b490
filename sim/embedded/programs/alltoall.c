/* Usage: alltoall BYTES...
 * For each size of block, prints the slowest rank's time for one MPI_Alltoall, in nanoseconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { PAGE = 4096 };

static unsigned char pattern(int from, int to, int index)
{
    return (unsigned char)(1 + (7 * from + 13 * to + index) % 251);
}

static double timed_exchange(int rank, int size, int bytes)
{
    size_t room = ((size_t)size * bytes + PAGE - 1) / PAGE * PAGE;
    unsigned char *out = aligned_alloc(PAGE, room), *in = aligned_alloc(PAGE, room);
    if (!out || !in)
        exit(125);
    for (int index = 0; index < size * bytes; index++) {
        out[index] = pattern(rank, index / bytes, index % bytes);
        in[index] = 0;
    }

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    MPI_Alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - start;

    for (int index = 0; index < size * bytes; index++)
        if (in[index] != pattern(index / bytes, rank, index % bytes)) {
            fprintf(stderr, "the block from rank %d came out wrong\n", index / bytes);
            MPI_Abort(MPI_COMM_WORLD, 125);
        }
    free(out);
    free(in);
    return seconds;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    for (int i = 1; i < argc; i++) {
        double seconds = timed_exchange(rank, size, atoi(argv[i])), slowest;
        MPI_Allreduce(&seconds, &slowest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        if (rank == 0)
            printf("%.3f\n", slowest * 1e9);
    }
    MPI_Finalize();
    return 0;
}
