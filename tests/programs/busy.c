/* Computes for 50 ms of CPU time. */
#include <mpi.h>
#include <time.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    clock_t start = clock();
    while (clock() - start < CLOCKS_PER_SEC / 20)
        ;
    MPI_Finalize();
    return 0;
}
