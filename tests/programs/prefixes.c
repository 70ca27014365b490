/* Scans, reduce-scatters, all-to-all with types, and MPI 4's persistent and large-count forms. */

#include "check.h"

#if MPI_VERSION < 4
int MPI_Allreduce_init(const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Info, MPI_Request *);
int MPI_Allgatherv_c(const void *, MPI_Count, MPI_Datatype, void *, const MPI_Count *, const MPI_Aint *, MPI_Datatype, MPI_Comm);
#endif

enum { MOST = 8 };

/* Writes one number's digits after another's, which does not commute. */
static void append(void *in, void *inout, int *count, MPI_Datatype *type) {
    long *left = in, *right = inout;
    CHECK(*type == MPI_LONG);
    for (int i = 0; i < *count; i++) {
        long shift = 10;
        while (shift <= right[i]) shift *= 10;
        right[i] += left[i] * shift;
    }
}

static long digits_up_to(int last) { return last ? 10 * digits_up_to(last - 1) + last : 0; }

static void scans(MPI_Op op) {
    long own = rank + 1, prefix = -1;
    MPI_Request request;
    MPI_Scan(&own, &prefix, 1, MPI_LONG, op, WORLD);
    CHECK(prefix == digits_up_to(rank + 1));
    MPI_Iexscan(MPI_IN_PLACE, &own, 1, MPI_LONG, op, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(rank == 0 || own == digits_up_to(rank));
}

/* Rank r gets r times `unit` elements, so rank 0 gets none. */
static void reduce_scatter(MPI_Op op, int unit) {
    int counts[MOST], total = 0;
    for (int i = 0; i < size; i++) total += counts[i] = i * unit;
    long *vector = malloc((total + 1) * sizeof(long));
    for (int i = 0; i < total; i++) vector[i] = op == MPI_SUM ? i : rank + 1;
    MPI_Reduce_scatter(MPI_IN_PLACE, vector, counts, MPI_LONG, op, WORLD);
    for (int i = 0, first = rank * (rank - 1) / 2 * unit; i < counts[rank]; i++)
        CHECK(vector[i] == (op == MPI_SUM ? size * (first + i) : digits_up_to(size)));
    free(vector);
}

static void all_to_all_with_types(void) {
    double out[MOST], in[MOST];
    int ones[MOST], offsets[MOST];
    MPI_Datatype types[MOST];
    for (int i = 0; i < size; i++) {
        ones[i] = 1, offsets[i] = i * sizeof(double), out[i] = 10 * rank + i, in[i] = 0;
        types[i] = MPI_DOUBLE;
        if ((rank + i) % 2) types[i] = MPI_BYTE, ones[i] = sizeof(double);
    }
    MPI_Alltoallw(out, ones, offsets, types, in, ones, offsets, types, WORLD);
    for (int i = 0; i < size; i++) CHECK(in[i] == 10 * i + rank);
}

static void persistent_collectives_start_in_any_order(void) {
    int values[2], sums[2];
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (int i = 0; i < 2; i++)
        MPI_Allreduce_init(&values[i], &sums[i], 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[i]);
    for (int round = 1; round < 3; round++) {
        values[0] = round, values[1] = -round;
        for (int i = rank; i < rank + 2; i++) MPI_Start(&requests[i % 2]);
        MPI_Waitall(2, requests, statuses);
        CHECK(sums[0] == size * round && sums[1] == -size * round);
    }
    for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]);
}

static void large_counts(void) {
    MPI_Count counts[MOST];
    MPI_Aint places[MOST];
    int all[MOST];
    for (int i = 0; i < size; i++) counts[i] = 1, places[i] = size - 1 - i;
    MPI_Allgatherv_c(&rank, 1, MPI_INT, all, counts, places, MPI_INT, WORLD);
    for (int i = 0; i < size; i++) CHECK(all[i] == size - 1 - i);
}

int main(void) {
    MPI_Op op;
    start();
    MPI_Op_create(append, 0, &op);
    scans(op);
    for (int unit = 1; unit < 1000; unit *= 300) reduce_scatter(op, unit), reduce_scatter(MPI_SUM, unit);
    MPI_Op_free(&op);
    all_to_all_with_types();
    persistent_collectives_start_in_any_order();
    large_counts();
    return finish();
}
