/* Duplicating, splitting, comparing and freeing, on four ranks or more.
 * Argument: how many communicators to make and free in turn. */

#include "check.h"

static int compared(MPI_Comm a, MPI_Comm b) {
    int result;
    MPI_Comm_compare(a, b, &result);
    return result;
}

static int sum_over(MPI_Comm comm, int value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
    return value;
}

/* Passes a message round the ring in each, and receives them in the other order. */
static void check_apart(MPI_Comm a, MPI_Comm b) {
    MPI_Comm comms[] = {a, b};
    MPI_Request requests[2];
    int labels[] = {0, 1}, own[2], members[2], label;
    for (int i = 0; i < 2; i++) {
        MPI_Comm_rank(comms[i], &own[i]);
        MPI_Comm_size(comms[i], &members[i]);
        MPI_Isend(&labels[i], 1, MPI_INT, (own[i] + 1) % members[i], 0, comms[i], &requests[i]);
    }
    for (int i = 1; i >= 0; i--) {
        MPI_Status status;
        MPI_Recv(&label, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], &status);
        CHECK(label == i && (status.MPI_SOURCE + 1) % members[i] == own[i]);
    }
    for (int i = 0; i < 2; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static void splits(void) {
    MPI_Comm copy, reversed, half, most;
    int own, members, root = rank;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_split(WORLD, 7, -rank, &reversed);
    MPI_Comm_split(reversed, rank % 2, 0, &half);
    MPI_Comm_split(WORLD, rank == 0 ? MPI_UNDEFINED : 0, 0, &most);
    CHECK(compared(copy, copy) == MPI_IDENT && compared(WORLD, copy) == MPI_CONGRUENT);
    CHECK(compared(WORLD, reversed) == MPI_SIMILAR && compared(WORLD, half) == MPI_UNEQUAL);
    MPI_Comm_rank(half, &own);
    MPI_Comm_size(half, &members);
    CHECK(own == (size - 1 - rank) / 2 && members == (size + 1 - rank % 2) / 2);
    CHECK(sum_over(half, 1) == members && sum_over(MPI_COMM_SELF, 5) == 5);
    CHECK(rank == 0 ? most == MPI_COMM_NULL : sum_over(most, 1) == size - 1);
    MPI_Reduce(&rank, &root, 1, MPI_INT, MPI_MIN, 0, reversed);
    CHECK(root == (rank == size - 1 ? 0 : rank));
    check_apart(WORLD, copy);
    check_apart(reversed, half);
    check_apart(half, MPI_COMM_SELF);

    /* Rank 0 has a context free that the others have not, and must agree to another. */
    MPI_Comm later;
    MPI_Comm_dup(WORLD, &later);
    check_apart(later, rank == 0 ? MPI_COMM_SELF : most);
    MPI_Comm *all[] = {&copy, &reversed, &half, &later, &most};
    for (int i = 0; i < LENGTH(all) - (rank == 0); i++)
        CHECK(MPI_Comm_free(all[i]) == MPI_SUCCESS && *all[i] == MPI_COMM_NULL);
}

static void a_pending_receive_keeps_its_context(void) {
    MPI_Comm old, next;
    MPI_Request request;
    int first = 0, second = 0;
    MPI_Comm_dup(MPI_COMM_SELF, &old);
    MPI_Irecv(&first, 1, MPI_INT, 0, 0, old, &request);
    MPI_Send(&(int){1}, 1, MPI_INT, 0, 0, old);
    MPI_Comm_free(&old);
    MPI_Comm_dup(MPI_COMM_SELF, &next);
    MPI_Sendrecv(&(int){2}, 1, MPI_INT, 0, 0, &second, 1, MPI_INT, 0, 0, next, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(first == 1 && second == 2);
    MPI_Comm_free(&next);
}

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2 && size >= 4);
    splits();
    a_pending_receive_keeps_its_context();
    for (int i = atoi(argv[1]); i > 0; i--) {
        MPI_Comm copy;
        MPI_Comm_dup(WORLD, &copy);
        CHECK(sum_over(copy, i) == i * size);
        MPI_Comm_free(&copy);
    }
    return finish();
}
