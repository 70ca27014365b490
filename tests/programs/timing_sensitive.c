/* Traffic whose timing shows any change in the run: it races wildcards, polls, seeds itself from
 * the date, and uses buffers on the stack and the heap. Prints where in their pages those lie. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_BYTES = 20000, ROUNDS = 6 };

int main(int argc, char **argv)
{
    int rank, size, polls = 0, all_polls;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    srand((unsigned)time(NULL) + (unsigned)rank);

    char on_stack[MOST_BYTES] = {0};
    char *on_heap = malloc(MOST_BYTES);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request request;
        int bytes = round == 0 ? MOST_BYTES : rand() % (MOST_BYTES >> round);
        MPI_Irecv(on_heap, MOST_BYTES, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
        MPI_Send(on_stack, bytes, MPI_CHAR, (rank + round + 1) % size, round, MPI_COMM_WORLD);
        for (int done = 0; !done; polls++)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    MPI_Reduce(&polls, &all_polls, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d polls, stack at %d, heap at %d\n", all_polls, (int)((uintptr_t)on_stack % 4096),
               (int)((uintptr_t)on_heap % 4096));
    free(on_heap);
    MPI_Finalize();
    return 0;
}
