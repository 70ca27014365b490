/* Something of all that a report or a trace shows: the four kinds of message, wildcards, a split
 * communicator, and an all-to-all that the cards run. Other arguments are ignored. */

#include "check.h"

enum { LONG = 20000, ROUNDS = 6 };

int main(void) {
    static char out[LONG], in[ROUNDS][LONG];
    MPI_Request requests[2 * ROUNDS];
    MPI_Status statuses[2 * ROUNDS];
    MPI_Comm reversed;
    start();
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    for (int is_late = 0; is_late < 2; is_late++) {
        MPI_Comm comm = is_late ? reversed : WORLD;
        int own = is_late ? size - 1 - rank : rank, previous = (own + size - 1) % size;
        for (int phase = 0; phase < 2; phase++) {
            for (int round = 0; round < ROUNDS; round++) {
                MPI_Request *request = &requests[phase * ROUNDS + round];
                int bytes = round % 3 == 2 ? LONG : (own + 1) << round;
                if (phase == is_late)
                    MPI_Irecv(in[round], LONG, MPI_CHAR, round % 2 ? MPI_ANY_SOURCE : previous,
                              round < 4 ? 3 - round : MPI_ANY_TAG, comm, request);
                else
                    MPI_Isend(out, bytes, MPI_CHAR, (own + 1) % size, round, comm, request);
            }
            usleep(30 + rank);
        }
        MPI_Waitall(2 * ROUNDS, requests, statuses);
    }
    MPI_Ialltoall(out, 4, MPI_CHAR, in, 4, MPI_CHAR, WORLD, requests);
    MPI_Wait(requests, statuses);
    return finish();
}
