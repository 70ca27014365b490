/* A ping-pong behind entries that never match.
 * Arguments: the stale receives and the stale messages on each rank, and the rounds. Odd rounds use a
 * tag of their own. In one round of four the message comes before its receive. */

#include "check.h"

enum { STALE_RECEIVE = 1 << 20, STALE_MESSAGE = 2 << 20 };

int main(int argc, char **argv) {
    start();
    CHECK(argc == 4);
    int receives = atoi(argv[1]), messages = atoi(argv[2]), rounds = atoi(argv[3]), peer = 1 - rank;
    MPI_Request *requests = malloc((receives + 1) * sizeof *requests);
    for (int i = 0; i < receives; i++)
        MPI_Irecv(NULL, 0, MPI_INT, peer, STALE_RECEIVE + i, WORLD, &requests[i]);
    for (int i = 0; i < messages; i++) MPI_Send(NULL, 0, MPI_INT, peer, STALE_MESSAGE + i, WORLD);

    for (int round = 0; round < rounds; round++) {
        int tag = round % 2 ? round : 0, ball = round;
        if (rank == 0) MPI_Send(&ball, 1, MPI_INT, peer, tag, WORLD);
        if (round % 4 == 0) usleep(5);
        MPI_Recv(&ball, 1, MPI_INT, peer, tag, WORLD, MPI_STATUS_IGNORE);
        if (rank == 1) MPI_Send(&ball, 1, MPI_INT, peer, tag, WORLD);
        CHECK(ball == round);
    }
    free(requests);
    return finish();
}
