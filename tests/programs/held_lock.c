/* Prints how late rank 1 gets a lock that rank 0 holds for so many microseconds, in microseconds. */

#include "check.h"

int main(int argc, char **argv) {
    void *base;
    double released = 0, taken = 0;
    MPI_Win window;
    start();
    CHECK(argc == 2);
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &window);
    if (rank == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Barrier(WORLD);
    if (rank == 0) usleep(atoi(argv[1])), released = MPI_Wtime();
    if (rank == 1) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window), taken = MPI_Wtime();
    if (rank < 2) MPI_Win_unlock(0, window);
    MPI_Bcast(&released, 1, MPI_DOUBLE, 0, WORLD);
    if (rank == 1) printf("%f\n", (taken - released) * 1e6);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
