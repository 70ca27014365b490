/* Usage: collective_means WHAT BYTES...
 * WHAT is allreduce, of floats, or alltoall, with BYTES in each block. For each size, prints the
 * nanoseconds of a call that follows a barrier, as a mean over the ranks. */
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_BYTES = 1 << 20, SHORT_BYTES = 2048, SHORT_ROUNDS = 3, WARMED_BYTES = 16 << 10 };

/* Every MOST_BYTES of it are the same memory, or 64 ranks would take 8 GiB. */
static void *buffer_for(int ranks)
{
    int file = memfd_create("buffer", 0);
    char *start = mmap(NULL, (size_t)ranks * MOST_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    int failed = file < 0 || start == MAP_FAILED || ftruncate(file, MOST_BYTES);
    for (size_t part = 0; part < (size_t)ranks && !failed; part++)
        failed = mmap(start + part * MOST_BYTES, MOST_BYTES, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED;
    if (failed) {
        perror("cannot map a buffer");
        MPI_Abort(MPI_COMM_WORLD, 125);
    }
    return start;
}

static double timed_call(const char *what, const void *out, void *in, int bytes)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (strcmp(what, "allreduce") == 0)
        MPI_Allreduce(out, in, bytes / sizeof(float), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    else
        MPI_Alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, MPI_COMM_WORLD);
    return MPI_Wtime() - start;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    void *out = buffer_for(size), *in = buffer_for(size);

    for (int i = 2; i < argc; i++) {
        int bytes = atoi(argv[i]), rounds = bytes <= SHORT_BYTES ? SHORT_ROUNDS : 1;
        if (bytes <= WARMED_BYTES)
            timed_call(argv[1], out, in, bytes); /* Warms the translation cache. */
        double seconds = 0, all;
        for (int round = 0; round < rounds; round++)
            seconds += timed_call(argv[1], out, in, bytes);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Reduce(&seconds, &all, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
        if (rank == 0)
            printf("%.3f\n", all * 1e9 / rounds / size);
    }
    MPI_Finalize();
    return 0;
}
