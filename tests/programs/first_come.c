/* Usage: first_come any|probe|waitany|test|cancel
 * On three ranks. Rank 1 sends at once, and rank 2 after a sleep of 20 microseconds. But rank 1's
 * message is so long that it loses if copies are slow. Rank 0 answers the winner at once, and the
 * other only after a sleep of a millisecond; rank 1 then sleeps for two. */

#include "check.h"

enum { BYTES = 8000, STRIDE = 2 };

static char buffers[2][BYTES * STRIDE];

static int winner_by(const char *way, MPI_Request requests[2]) {
    MPI_Status status;
    int winner = 0, is_done = 0;
    if (!strcmp(way, "any")) {
        for (int i = 0; i < 2; i++) MPI_Irecv(buffers[i], BYTES, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, &requests[i]);
        MPI_Wait(&requests[0], &status);
        return status.MPI_SOURCE;
    }
    if (!strcmp(way, "probe")) {
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        winner = status.MPI_SOURCE;
    }
    for (int i = 0; i < 2; i++) MPI_Irecv(buffers[i], BYTES, MPI_BYTE, i + 1, 0, WORLD, &requests[i]);
    if (winner) return winner;
    if (!strcmp(way, "waitany")) {
        MPI_Waitany(2, requests, &winner, MPI_STATUS_IGNORE);
    } else if (!strcmp(way, "test")) {
        while (!is_done) MPI_Testany(2, requests, &winner, &is_done, MPI_STATUS_IGNORE);
    } else {
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
        MPI_Cancel(&requests[0]);
        MPI_Wait(&requests[0], &status);
        MPI_Test_cancelled(&status, &winner);
        if (winner) MPI_Irecv(buffers[0], BYTES, MPI_BYTE, 1, 0, WORLD, &requests[0]);
    }
    return winner + 1;
}

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2 && size == 3);
    MPI_Datatype with_gaps;
    MPI_Type_vector(BYTES, 1, STRIDE, MPI_BYTE, &with_gaps);
    MPI_Type_commit(&with_gaps);
    if (rank == 0) {
        MPI_Request requests[2];
        int winner = winner_by(argv[1], requests);
        printf("%d\n", winner);
        MPI_Send(NULL, 0, MPI_BYTE, winner, 1, WORLD);
        usleep(1000);
        MPI_Send(NULL, 0, MPI_BYTE, 3 - winner, 1, WORLD);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    } else {
        if (rank == 2) usleep(20);
        MPI_Send(buffers[0], rank == 1, with_gaps, 0, 0, WORLD);
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 1, WORLD, MPI_STATUS_IGNORE);
        if (rank == 1) usleep(2000);
    }
    MPI_Type_free(&with_gaps);
    MPI_Finalize();
    return 0;
}
