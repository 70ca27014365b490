/* Rank 0 waits for remote writes by loading a word of its window, in several kinds of loop. */

#include "check.h"
#include <sched.h>
#include <signal.h>

enum { BARE, YIELDING, READING_A_CLOCK, TESTING_NOTHING, LOOPS };

int main(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    start();
    volatile int *word;
    MPI_Win window;
    MPI_Request nothing = MPI_REQUEST_NULL;
    MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, WORLD, (void *)&word, &window);
    *word = -1;
    MPI_Win_lock_all(0, window);
    for (int loop = 0; loop < LOOPS; loop++) {
        MPI_Barrier(WORLD);
        double start = MPI_Wtime();
        if (rank == 1) {
            usleep(1000);
            MPI_Put(&loop, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
            MPI_Win_flush(0, window);
        }
        while (rank == 0 && *word != loop) {
            if (loop == YIELDING) sched_yield();
            if (loop == READING_A_CLOCK) MPI_Wtime();
            if (loop == TESTING_NOTHING) MPI_Test(&nothing, &(int){0}, MPI_STATUS_IGNORE);
        }
        double waited = MPI_Wtime() - start;
        CHECK(0.9e-3 < waited && waited < 0.1);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return finish();
}
