/* A start that all ranks make at one instant, which the end of a barrier is not. */
#include <mpi.h>
#include <time.h>

static void sleep_until(double time)
{
    long long left = (long long)((time - MPI_Wtime()) * 1e9);
    if (left > 0)
        nanosleep(&(struct timespec){left / 1000000000, left % 1000000000}, NULL);
}

#define USUAL_LEAD 100e-6

/* Gives that instant, which is so many seconds after the last rank has called. */
static double start_after(double lead)
{
    double start = MPI_Wtime() + lead;
    MPI_Allreduce(MPI_IN_PLACE, &start, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    sleep_until(start);
    return start;
}

static double start_together(void)
{
    return start_after(USUAL_LEAD);
}
