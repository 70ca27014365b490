/* Usage: nonblocking SCENARIO...
 * Collectives that overlap each other, messages or computation; and the trees that they use. */

#include "check.h"

/* More than a tree's credit limit, and no multiple of a packet. */
enum { LONG_COUNT = 5001, MANY = 20 };

static int size_of(MPI_Comm comm) {
    int ranks;
    MPI_Comm_size(comm, &ranks);
    return ranks;
}

static int rank_in(MPI_Comm comm) {
    int place;
    MPI_Comm_rank(comm, &place);
    return place;
}

/* A sum that has been started, in which each member gives `seed` + its rank + the index. */
typedef struct {
    MPI_Comm comm;
    MPI_Request request;
    long *values;
    int count, seed;
} Sum;

static Sum start_sum(MPI_Comm comm, int count, int seed) {
    Sum sum = {comm, MPI_REQUEST_NULL, guarded(count * sizeof(long)), count, seed};
    for (int i = 0; i < count; i++) sum.values[i] = seed + rank_in(comm) + i;
    MPI_Iallreduce(MPI_IN_PLACE, sum.values, count, MPI_LONG, MPI_SUM, comm, &sum.request);
    return sum;
}

static void finish_sum(Sum sum) {
    long ranks = size_of(sum.comm);
    MPI_Wait(&sum.request, MPI_STATUS_IGNORE);
    for (int i = 0; i < sum.count; i++)
        CHECK(sum.values[i] == ranks * (sum.seed + i) + ranks * (ranks - 1) / 2);
    release(sum.values, sum.count * sizeof(long));
}

/* Each rank is in rows, columns and a reversed world, and starts on them in an order of its own.
 * There are more sums than a card has counters, and a late rank holds them all open. */
static void overlap(void) {
    MPI_Comm comms[4] = {WORLD};
    MPI_Comm_split(WORLD, rank / 5, 0, &comms[1]);
    MPI_Comm_split(WORLD, rank % 3, -rank, &comms[2]);
    MPI_Comm_split(WORLD, 0, -rank, &comms[3]);
    Sum sums[12];
    if (rank == size / 2) usleep(30);
    for (int i = 0; i < LENGTH(sums); i++) {
        int which = (rank + i) % LENGTH(comms), turn = i / LENGTH(comms);
        sums[i] = start_sum(comms[which], (int[]){3, LONG_COUNT, 0}[(turn + which) % 3], turn);
    }
    /* Neither a message nor a blocking collective may get stuck behind them. */
    int token = rank;
    MPI_Sendrecv_replace(&token, 1, MPI_INT, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0, WORLD,
                         MPI_STATUS_IGNORE);
    CHECK(token == (rank + size - 1) % size);
    MPI_Barrier(comms[2]);
    for (int i = LENGTH(sums) - 1; i >= 0; i--) finish_sum(sums[i]);
    for (int i = 1; i < LENGTH(comms); i++) MPI_Comm_free(&comms[i]);
}

/* The last rank joins only once it has a message that rank 0 sends after joining. */
static void message_first(void) {
    int token = 0;
    if (rank == size - 1) MPI_Recv(&token, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    Sum sum = start_sum(WORLD, 4 * LONG_COUNT, 1);
    be_late();
    if (rank == 0) MPI_Send(&token, 1, MPI_INT, size - 1, 0, WORLD);
    finish_sum(sum);
}

/* No rank is inside MPI meanwhile, and yet the first test finds them complete. */
static void complete_unattended(MPI_Request *requests, int count) {
    int done;
    usleep(5000);
    MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE);
    CHECK(done);
    MPI_Barrier(WORLD);
}

static void unattended(void) {
    for (int count = 1; count <= LONG_COUNT; count += LONG_COUNT - 1) {
        int block = count == 1 ? 1 : 700;
        int *own = malloc(size * count * sizeof(int)), *all = calloc(size * count, sizeof(int));
        int *more = malloc(size * count * sizeof(int)), root = size - 1;
        for (int i = 0; i < size * count; i++) own[i] = rank + 1000 * i;
        MPI_Request requests[2];

        MPI_Ibarrier(WORLD, &requests[0]);
        MPI_Ibcast(rank == root ? own : all, count, MPI_INT, root, WORLD, &requests[1]);
        complete_unattended(requests, 2);
        for (int i = 0; rank != root && i < count; i++) CHECK(all[i] == root + 1000 * i);

        MPI_Ireduce(own, all, count, MPI_INT, MPI_MIN, root, WORLD, &requests[0]);
        MPI_Iallreduce(own, more, count, MPI_INT, MPI_MAX, WORLD, &requests[1]);
        complete_unattended(requests, 2);
        for (int i = 0; i < count; i++)
            CHECK((rank != root || all[i] == 1000 * i) && more[i] == size - 1 + 1000 * i);

        MPI_Iallgather(own, block, MPI_INT, all, block, MPI_INT, WORLD, &requests[0]);
        MPI_Ialltoall(own, block, MPI_INT, more, block, MPI_INT, WORLD, &requests[1]);
        complete_unattended(requests, 2);
        for (int i = 0; i < size * block; i++) {
            CHECK(all[i] == i / block + 1000 * (i % block));
            CHECK(more[i] == i / block + 1000 * (rank * block + i % block));
        }
        free(own), free(all), free(more);
    }
}

/* Terms of such different sizes that every grouping of them gives other bits. */
static void same_bits(void) {
    for (int count = 7; count <= 700; count *= 100) {
        double own[700], first[700] = {0}, again[700] = {0};
        for (int i = 0; i < count; i++)
            own[i] = (pattern(rank, i) - 128.1) * (1L << pattern(i, rank) % 50);
        for (int order = 0; order < 4; order++) {
            usleep(pattern(order, rank) % 16);
            MPI_Allreduce(own, order ? again : first, count, MPI_DOUBLE, MPI_SUM, WORLD);
            CHECK(order == 0 || memcmp(first, again, count * sizeof(double)) == 0);
        }
        MPI_Bcast(again, count, MPI_DOUBLE, size - 1, WORLD);
        CHECK(memcmp(first, again, count * sizeof(double)) == 0);
    }
}

/* Joins runs of ranks, each a first and a last, and spoils any that do not meet in order. */
static void join_runs(void *left, void *right, int *count, MPI_Datatype *type) {
    int(*a)[2] = left, (*b)[2] = right;
    CHECK(*type == MPI_2INT);
    for (int i = 0; i < *count; i++) b[i][0] = a[i][1] + 1 == b[i][0] ? a[i][0] : -size;
}

static void user_operations(void) {
    MPI_Op join;
    int commutes;
    MPI_Op_create(join_runs, 0, &join);
    MPI_Op_commutative(join, &commutes);
    CHECK(!commutes);
    int own[600][2], all[600][2], at_root[600][2];
    for (int i = 0; i < 600; i++) own[i][0] = own[i][1] = rank + i;
    MPI_Request requests[2];
    MPI_Iallreduce(own, all, 600, MPI_2INT, join, WORLD, &requests[0]);
    MPI_Ireduce(own, at_root, 600, MPI_2INT, join, size / 2, WORLD, &requests[1]);
    int pair[2][2] = {{3, 4}, {5, 9}};
    MPI_Reduce_local(pair[0], pair[1], 1, MPI_2INT, join);
    CHECK(pair[1][0] == 3 && pair[1][1] == 9);
    MPI_Op_free(&join);
    CHECK(join == MPI_OP_NULL);
    for (int i = 0, which; i < 2; i++) MPI_Waitany(2, requests, &which, MPI_STATUS_IGNORE);
    for (int i = 0; i < 600; i++) CHECK(all[i][0] == i && all[i][1] == i + size - 1);
    CHECK(rank != size / 2 || memcmp(all, at_root, sizeof all) == 0);
}

static double sum_seconds(MPI_Comm comm, int count) {
    static int vector[LONG_COUNT];
    MPI_Barrier(comm);
    double start = MPI_Wtime();
    for (int i = 0; i < 2; i++) MPI_Allreduce(MPI_IN_PLACE, vector, count, MPI_INT, MPI_SUM, comm);
    return MPI_Wtime() - start;
}

/* Makes communicators that all live at once. Returns how many sum about as quickly as the world. */
static int quick_ones(MPI_Comm *comms, int count) {
    int quick = 0;
    for (int i = 0; i < MANY; i++) {
        MPI_Comm_dup(WORLD, &comms[i]);
        finish_sum(start_sum(comms[i], 5, i));
        quick += sum_seconds(comms[i], count) < 1.3 * sum_seconds(WORLD, count);
    }
    return quick;
}

/* Prints that number, which is the same after they have been freed. */
static void count_quick_ones(int count) {
    MPI_Comm comms[MANY];
    int quick = quick_ones(comms, count);
    for (int i = 0; i < MANY; i++) MPI_Comm_free(&comms[i]);
    CHECK(quick_ones(comms, count) == quick);
    if (rank == 0) printf("%d ", quick);
}

/* Only a tree makes a sum of this length quick. Without any, only an accumulator makes a short one. */
static void trees(void) { count_quick_ones(LONG_COUNT / 2); }
static void short_sums(void) { count_quick_ones(1); }

/* Two halves know nothing of each other, and compete for the trees of the switches they share. */
static void rivals(void) {
    MPI_Comm half, comms[MANY];
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    Sum sums[MANY];
    for (int i = 0; i < MANY; i++) MPI_Comm_dup(half, &comms[i]);
    for (int i = 0; i < MANY; i++) sums[i] = start_sum(comms[i], 9, 100 * (rank % 2) + i);
    for (int i = 0; i < MANY; i++) finish_sum(sums[i]);
}

/* Long enough to be halved, which leaves parts that are no whole words. */
static void narrow_bits(void) {
    unsigned char own[2052], all[2052];
    for (int i = 0; i < LENGTH(own); i++) own[i] = pattern(rank, i);
    MPI_Allreduce(own, all, LENGTH(own), MPI_BYTE, MPI_BXOR, WORLD);
    for (int i = 0; i < LENGTH(own); i++) {
        for (int peer = 0; peer < size; peer++) all[i] ^= pattern(peer, i);
        CHECK(all[i] == 0);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"overlap", overlap}, {"message-first", message_first},
                     {"unattended", unattended}, {"same-bits", same_bits},
                     {"user-operations", user_operations}, {"trees", trees}, {"rivals", rivals},
                     {"narrow-bits", narrow_bits}, {"short-sums", short_sums}};
    start();
    for (int arg = 1; arg < argc; arg++) {
        int i = 0;
        while (i < LENGTH(scenarios) && strcmp(argv[arg], scenarios[i].name) != 0) i++;
        CHECK(i < LENGTH(scenarios));
        if (i < LENGTH(scenarios)) scenarios[i].run();
    }
    return finish();
}
