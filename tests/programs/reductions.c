/* Usage: reductions [CORNER]
 * One or all of the corners of reductions, on four ranks or more. */

#include "check.h"
#include <float.h>
#include <math.h>
#include <stdint.h>

static void allreduce(void *values, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, op, comm);
}

/* The first so many ranks; the others get a communicator of their own. */
static MPI_Comm first(int ranks) {
    MPI_Comm comm;
    MPI_Comm_split(WORLD, rank < ranks, 0, &comm);
    return comm;
}

static int same_everywhere(const void *value, int bytes, MPI_Comm comm) {
    unsigned char copy[sizeof(double)];
    memcpy(copy, value, bytes);
    MPI_Bcast(copy, bytes, MPI_BYTE, 0, comm);
    return memcmp(copy, value, bytes) == 0;
}

static void in_place_at_any_root(MPI_Comm four) {
    for (int count = 1; count <= 1500; count *= 1500) {
        for (int root = 0; root <= 4; root++) {
            int *values = guarded(count * sizeof(int)), gets_result = root == 4 || root == rank;
            for (int i = 0; i < count; i++) values[i] = rank + 1;
            if (root == 4)
                allreduce(values, count, MPI_INT, MPI_SUM, four);
            else if (root == rank)
                MPI_Reduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, root, four);
            else
                MPI_Reduce(values, NULL, count, MPI_INT, MPI_SUM, root, four);
            for (int i = 0; i < count; i++) CHECK(values[i] == (gets_result ? 10 : rank + 1));
            release(values, count * sizeof(int));
        }
    }
}

static void fewer_elements_than_ranks(void) {
    for (int ranks = 1; ranks <= size; ranks++) {
        MPI_Comm comm = first(ranks);
        int counts[] = {1, ranks - 1, ranks + 1, 64 / sizeof(int) + 1};
        for (int i = 0; rank < ranks && i < LENGTH(counts); i++) {
            int *values = guarded(counts[i] * sizeof(int));
            for (int j = 0; j < counts[i]; j++) values[j] = rank + 1;
            allreduce(values, counts[i], MPI_INT, MPI_SUM, comm);
            for (int j = 0; j < counts[i]; j++) CHECK(values[j] == ranks * (ranks + 1) / 2);
            release(values, counts[i] * sizeof(int));
        }
        MPI_Comm_free(&comm);
    }
}

static void a_sum_ignores_the_order_of_arrival(MPI_Comm four) {
    for (int order = 0; order < 24; order++) {
        int turns[] = {0, 1, 2, 3};
        for (int i = 0, digits = order; i < 3; digits /= 4 - i, i++) {
            int other = i + digits % (4 - i), turn = turns[i];
            turns[i] = turns[other];
            turns[other] = turn;
        }
        double sum = (double[]){1e16, 1, -1e16, 1}[rank];
        MPI_Barrier(four);
        usleep(10 * turns[rank]);
        allreduce(&sum, 1, MPI_DOUBLE, MPI_SUM, four);
        CHECK(same_everywhere(&sum, sizeof sum, four));
        if (OUR_POLICY) CHECK(sum == (1e16 + 1) + (-1e16 + 1));
    }
}

#define SPECIAL_VALUES(name, type, handle, subnormal)                                              \
    static void name(void) {                                                                       \
        for (int odd = 0; odd < size; odd++) {                                                     \
            type usual[] = {0.0, rank, 0.0}, special[] = {-0.0, NAN, subnormal}, min[3], max[3];   \
            MPI_Allreduce(rank == odd ? special : usual, min, 3, handle, MPI_MIN, WORLD);          \
            MPI_Allreduce(rank == odd ? special : usual, max, 3, handle, MPI_MAX, WORLD);          \
            CHECK(min[0] == 0 && max[0] == 0 && min[2] == 0 && max[2] == subnormal);               \
            if (!OUR_POLICY) continue;                                                             \
            CHECK(signbit(min[0]) && !signbit(max[0]) && isnan(min[1]) && isnan(max[1]));          \
        }                                                                                          \
    }
SPECIAL_VALUES(special_floats, float, MPI_FLOAT, FLT_TRUE_MIN)
SPECIAL_VALUES(special_doubles, double, MPI_DOUBLE, DBL_TRUE_MIN)
SPECIAL_VALUES(special_long_doubles, long double, MPI_LONG_DOUBLE, LDBL_TRUE_MIN)

static void unsigned_types_compare_without_sign(void) {
    MPI_Datatype types[] = {MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T};
    for (int i = 0; i < LENGTH(types); i++) {
        uint64_t ones = UINT64_MAX >> (64 - (8 << i)), min = rank == 1 ? ones : 0, max = min;
        allreduce(&min, 1, types[i], MPI_MIN, WORLD);
        allreduce(&max, 1, types[i], MPI_MAX, WORLD);
        CHECK(min == 0 && max == ones);
    }
}

static void sums_wrap(void) {
    int counts[] = {1, 8, 33};
    for (int i = 0; i < LENGTH(counts); i++) {
        short shorts[33];
        int ints[33];
        for (int j = 0; j < counts[i]; j++) {
            shorts[j] = (rank < 2) << 14;
            ints[j] = (rank < 2) << 30;
        }
        allreduce(shorts, counts[i], MPI_SHORT, MPI_SUM, WORLD);
        allreduce(ints, counts[i], MPI_INT, MPI_SUM, WORLD);
        for (int j = 0; j < counts[i]; j++) CHECK(shorts[j] == INT16_MIN && ints[j] == INT32_MIN);
    }
}

#define TIES(name, type, handle)                                                                   \
    static void name(MPI_Comm four) {                                                              \
        enum { PAIRS = 100 };                                                                      \
        struct { type value; int index; } own[PAIRS], *best = guarded(sizeof own);                 \
        memset(own, rank + 1, sizeof own);                                                         \
        for (int i = 0; i < PAIRS; i++)                                                            \
            own[i].value = (int[]){5, 2, 2, 5}[rank], own[i].index = 40 - 10 * rank;               \
        MPI_Allreduce(own, best, PAIRS, handle, MPI_MINLOC, four);                                 \
        for (int i = 0; i < PAIRS; i++) CHECK(best[i].value == 2 && best[i].index == 20);          \
        MPI_Allreduce(own, best, PAIRS, handle, MPI_MAXLOC, four);                                 \
        for (int i = 0; i < PAIRS; i++) CHECK(best[i].value == 5 && best[i].index == 10);          \
        release(best, sizeof own);                                                                 \
    }
TIES(ties_of_shorts, short, MPI_SHORT_INT)
TIES(ties_of_doubles, double, MPI_DOUBLE_INT)

static const char *chosen;
static int ran;

static int wanted(const char *corner) {
    int is_wanted = !chosen || strcmp(chosen, corner) == 0;
    ran += is_wanted;
    return is_wanted;
}

int main(int argc, char **argv) {
    start();
    CHECK(size >= 4);
    chosen = argc > 1 ? argv[1] : NULL;
    if (wanted("few-elements")) fewer_elements_than_ranks();
    if (wanted("special-values")) special_floats(), special_doubles(), special_long_doubles();
    if (wanted("integers")) {
        if (!OLD_MPICH) unsigned_types_compare_without_sign();
        sums_wrap();
    }
    MPI_Comm four = first(4);
    if (wanted("in-place") && rank < 4 && !OLD_MPICH) in_place_at_any_root(four);
    if (wanted("orders") && rank < 4) a_sum_ignores_the_order_of_arrival(four);
    if (wanted("ties") && rank < 4) ties_of_shorts(four), ties_of_doubles(four);
    MPI_Comm_free(&four);
    CHECK(ran > 0);
    return finish();
}
