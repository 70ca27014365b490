/* A library that is the system's MPI, but for one call that never returns. */
#include <mpi.h>
#include <unistd.h>

int MPI_Finalize(void) {
    /* Or else mpiexec, seeing one part leave, would race to kill the other as it left. */
    PMPI_Finalize();
    for (;;) pause();
}
