/* Traffic behind entries that never match.
 * Arguments: the stale receives and the stale messages on each rank, the rounds, and the receives in
 * each round's burst.
 *
 * A round is a burst to posted receives, with tags never used before and every kind of wildcard, and
 * then one unexpected message. */

#include "check.h"

int main(int argc, char **argv) {
    start();
    CHECK(argc == 5);
    int receives = atoi(argv[1]), messages = atoi(argv[2]), rounds = atoi(argv[3]);
    int burst = atoi(argv[4]), peer = 1 - rank, *balls = malloc((burst + 1) * sizeof *balls);
    MPI_Request *requests = malloc((receives + burst + 1) * sizeof *requests);
    MPI_Comm stale, signals;
    MPI_Comm_dup(WORLD, &stale);
    MPI_Comm_dup(WORLD, &signals);
    for (int i = 0; i < receives; i++) MPI_Irecv(NULL, 0, MPI_INT, peer, i, stale, &requests[burst + i]);
    for (int i = 0; i < messages; i++) MPI_Send(NULL, 0, MPI_INT, peer, receives + i, stale);

    for (int round = 0; round < rounds; round++) {
        for (int i = 0, tag = round * burst; i < burst && rank == 1; i++, tag++)
            MPI_Irecv(&balls[i], 1, MPI_INT, tag & 1 ? MPI_ANY_SOURCE : 0, tag & 2 ? MPI_ANY_TAG : tag,
                      WORLD, &requests[i]);
        MPI_Barrier(WORLD);
        for (int i = 0, tag = round * burst; i < burst; i++, tag++) {
            if (rank == 0) MPI_Send(&tag, 1, MPI_INT, 1, tag, WORLD);
            else MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
            CHECK(rank == 0 || balls[i] == tag);
        }
        if (rank == 0) MPI_Send(NULL, 0, MPI_INT, 1, 0, signals);
        usleep(5);
        if (rank == 1) MPI_Recv(NULL, 0, MPI_INT, 0, 0, signals, MPI_STATUS_IGNORE);
    }
    free(requests);
    free(balls);
    return finish();
}
