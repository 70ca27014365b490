/* A profiler, to be built as a shared library. */

#include <mpi.h>
#include <stdio.h>

static int questions;

int MPI_Comm_rank(MPI_Comm comm, int *rank) {
    questions++;
    return PMPI_Comm_rank(comm, rank);
}

int MPI_Finalize(void) {
    fprintf(stderr, "the profiler saw %d\n", questions);
    return PMPI_Finalize();
}
