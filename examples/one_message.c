/* One message from rank 0 to rank 1. docs/waves.md follows it through the hardware. */
#include <mpi.h>
#include <stdio.h>

enum { TAG = 42, BYTES = 100 };

int main(int argc, char **argv)
{
    char text[BYTES] = "";
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        snprintf(text, sizeof text, "hello from rank 0");
        MPI_Send(text, BYTES, MPI_CHAR, 1, TAG, MPI_COMM_WORLD);
    } else if (rank == 1) {
        MPI_Recv(text, BYTES, MPI_CHAR, 0, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        puts(text);
    }
    MPI_Finalize();
    return 0;
}
