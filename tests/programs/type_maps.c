/* Bounds follow the standard, and no call touches a byte outside its type map. */

#include "check.h"
#include <sys/mman.h>

enum { PAGE = 4096 };

static void has_bounds(MPI_Datatype type, MPI_Aint lower, MPI_Aint extent) {
    MPI_Aint found_lower, found_extent;
    MPI_Type_get_extent(type, &found_lower, &found_extent);
    CHECK(found_lower == lower && found_extent == extent);
}

static MPI_Datatype beside(MPI_Datatype first, MPI_Aint at, MPI_Datatype second) {
    MPI_Datatype both;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, at}, (MPI_Datatype[]){first, second},
                           &both);
    return both;
}

static void markers_stick(void) {
    MPI_Datatype odd, backwards, made[8];
    MPI_Type_create_resized(MPI_DOUBLE, -1, 11, &odd);
    has_bounds(beside(odd, 11, odd), -1, 22);
    MPI_Type_dup(odd, &made[0]);
    MPI_Type_contiguous(1, odd, &made[1]);
    MPI_Type_vector(1, 1, 5, odd, &made[2]);
    MPI_Type_create_hvector(1, 1, 5, odd, &made[3]);
    MPI_Type_indexed(1, (int[]){1}, (int[]){0}, odd, &made[4]);
    MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){0}, odd, &made[5]);
    made[6] = beside(odd, 0, MPI_CHAR);
    made[7] = odd;
    for (int i = 0; i < LENGTH(made); i++) has_bounds(beside(made[i], 100, MPI_DOUBLE), -1, 11);

    MPI_Type_create_subarray(1, (int[]){3}, (int[]){1}, (int[]){1}, MPI_ORDER_C, MPI_SHORT, made);
    has_bounds(beside(made[0], -16, MPI_DOUBLE), 0, 6);
    MPI_Type_create_resized(MPI_INT, 0, -4, &backwards);
    has_bounds(beside(backwards, 64, MPI_DOUBLE), 0, -4);
    has_bounds(beside(MPI_DOUBLE, 8, MPI_CHAR), 0, 16);
    has_bounds(beside(MPI_INT, 10, MPI_LB), 10, -6);
    has_bounds(beside(MPI_INT, -10, MPI_UB), 0, -10);
}

typedef struct {
    MPI_Datatype type;
    int value_bytes, index_at, extent;
} Pair;

/* Pairs whose last index ends where the mapping does, with guard bytes for padding. */
static unsigned char *pairs(Pair pair, int count, int index) {
    int bytes = (count - 1) * pair.extent + pair.index_at + 4, room = (bytes / PAGE + 1) * PAGE;
    unsigned char *pages =
        mmap(NULL, room + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + room, PAGE, PROT_NONE) == 0);
    unsigned char *first = memset(pages + room - bytes, GUARD, bytes);
    for (int i = 0; i < count; i++) {
        memset(first + i * pair.extent, 0, pair.value_bytes);
        memcpy(first + i * pair.extent + pair.index_at, &index, 4);
    }
    return first;
}

static void hold(Pair pair, const unsigned char *at, int count, int index) {
    for (int i = 0; i < count; i++, at += pair.extent) {
        CHECK(memcmp(at + pair.index_at, &index, 4) == 0);
        CHECK(untouched(at + pair.value_bytes, pair.index_at - pair.value_bytes));
        CHECK(i == count - 1 || untouched(at + pair.index_at + 4, pair.extent - pair.index_at - 4));
    }
}

static Pair current;

static void least_index(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK(*type == current.type);
    for (int i = 0; i < *count; i++) {
        int at = i * current.extent + current.index_at, ours, theirs;
        memcpy(&ours, (char *)inout + at, 4), memcpy(&theirs, (char *)in + at, 4);
        if (theirs < ours) memcpy((char *)inout + at, &theirs, 4);
    }
}

/* All values tie, so the least index wins: 10, which is rank 0's. */
static void padding_stays(Pair pair, int count, MPI_Op op) {
    MPI_Request request;
    MPI_Datatype type = pair.type;
    unsigned char *own = pairs(pair, count, 10 + rank), *all = pairs(pair, count * size, 10 + rank);
    unsigned char *result;
#define FRESH (result = pairs(pair, count, 50))
    MPI_Allreduce(own, FRESH, count, type, op, WORLD);
    hold(pair, result, count, 10);
    MPI_Ireduce(own, FRESH, count, type, op, 1, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    hold(pair, result, count, rank == 1 ? 10 : 50);
    MPI_Scan(own, FRESH, count, type, op, WORLD);
    hold(pair, result, count, 10);
    MPI_Exscan(own, FRESH, count, type, op, WORLD);
    hold(pair, result, count, rank ? 10 : 50);
    MPI_Reduce_scatter_block(all, FRESH, count, type, op, WORLD);
    hold(pair, result, count, 10);
    MPI_Reduce_local(own, FRESH, count, type, op);
    hold(pair, result, count, 10 + rank);
    MPI_Allreduce(MPI_IN_PLACE, result, count, type, op, WORLD);
    hold(pair, result, count, 10);
    if (op != MPI_MINLOC) return;

    MPI_Scatter(all, count, type, FRESH, count, type, 0, WORLD);
    hold(pair, result, count, 10);
    MPI_Win window;
    unsigned char *exposed = pairs(pair, count, 60);
    MPI_Win_create(exposed, (count - 1) * pair.extent + pair.index_at + 4, 1, MPI_INFO_NULL, WORLD,
                   &window);
    MPI_Win_fence(0, window);
    MPI_Get_accumulate(own, count, type, FRESH, count, type, (rank + 1) % size, 0, count, type, op,
                       window);
    MPI_Win_fence(0, window);
    hold(pair, result, count, 60);
    hold(pair, exposed, count, 10 + (rank + size - 1) % size);
    MPI_Win_free(&window);
}

int main(void) {
    start();
    markers_stick();
    MPI_Op own_op;
    MPI_Op_create(least_index, 0, &own_op);
    const Pair kinds[] = {{MPI_DOUBLE_INT, 8, 8, 16},
                          {MPI_LONG_INT, 8, 8, 16},
                          {MPI_SHORT_INT, 2, 4, 8},
                          {MPI_LONG_DOUBLE_INT, 16, 16, 32}};
    for (int i = 0; i < LENGTH(kinds); i++)
        for (int count = 1; count < 1000; count *= 300) {
            padding_stays(current = kinds[i], count, MPI_MINLOC);
            padding_stays(current, count, own_op);
        }
    return finish();
}
