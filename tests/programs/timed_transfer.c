/* Prints how long a ping-pong of 64 KiB takes: by MPI_Wtime, then by clock_gettime. */

#include "check.h"
#include <time.h>

static double system_seconds(void) {
    static time_t epoch;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!epoch) epoch = now.tv_sec;
    return now.tv_sec - epoch + now.tv_nsec * 1e-9;
}

int main(void) {
    static char bytes[64 << 10];
    start();
    double by_mpi = MPI_Wtime(), by_system = system_seconds();
    for (int sender = 0; sender < 2; sender++) {
        if (rank == sender)
            MPI_Send(bytes, sizeof bytes, MPI_BYTE, 1 - rank, 0, WORLD);
        else
            MPI_Recv(bytes, sizeof bytes, MPI_BYTE, sender, 0, WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0) printf("%.9f %.9f\n", MPI_Wtime() - by_mpi, system_seconds() - by_system);
    MPI_Finalize();
    return 0;
}
