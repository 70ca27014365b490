/* Loops of collectives in which some ranks only send, with the ones that receive starting late. */

#include "check.h"

enum { ROUNDS = 400, MOST_RANKS = 16 };

int main(void) {
    start();
    if (rank == 0) be_late();
    for (int round = 0; round < ROUNDS; round++) {
        int own = round + rank, all[MOST_RANKS];
        MPI_Gather(&own, 1, MPI_INT, all, 1, MPI_INT, 0, WORLD);
        for (int from = 0; rank == 0 && from < size; from++) CHECK(all[from] == round + from);
    }
    if (rank == 0) be_late();
    for (int round = 0; round < ROUNDS; round++) {
        int own = rank == 1 ? round : 1, product = -1;
        MPI_Reduce(&own, &product, 1, MPI_INT, MPI_PROD, 0, WORLD);
        CHECK(rank != 0 || product == round);
    }
    if (rank != 0) be_late();
    for (int round = 0; round < ROUNDS; round++) {
        int value = rank == 0 ? round : -1;
        MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
        CHECK(value == round);
    }
    return finish();
}
