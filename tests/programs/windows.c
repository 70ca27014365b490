/* One-sided communication under every kind of synchronisation. On 3 ranks or more. */

#include "check.h"
#include <stddef.h>

enum { CELLS = 600, ROUNDS = 4 };

static long *cells;
static MPI_Win win;
static int next, previous;

static void open_window(void) {
    MPI_Win_allocate(CELLS * sizeof(long), sizeof(long), MPI_INFO_NULL, WORLD, &cells, &win);
    memset(cells, 0, CELLS * sizeof(long));
    MPI_Barrier(WORLD);
}

static long fetched(int target, int cell) {
    long value;
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win);
    MPI_Get(&value, 1, MPI_LONG, target, cell, 1, MPI_LONG, win);
    MPI_Win_unlock(target, win);
    return value;
}

/* Blocks of one cell are packed at the origin, and blocks of 150 are gathered by the card. */
static void fences_and_gaps(int block) {
    long out[CELLS], back[CELLS] = {0};
    MPI_Datatype spaced;
    MPI_Type_vector(CELLS / 2 / block, block, 2 * block, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);
    for (int i = 0; i < CELLS; i++) out[i] = 1000 * rank + i;
    open_window();
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Put(out, 1, spaced, next, 0, CELLS / 2, MPI_LONG, win);
    MPI_Win_fence(0, win);
    MPI_Get(back, 1, spaced, next, 0, CELLS / 2, MPI_LONG, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < CELLS; i++) CHECK(back[i] == (i / block % 2 ? 0 : out[i]));
    MPI_Put(out, CELLS / 2, MPI_LONG, next, block, 1, spaced, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(cells[block] == 1000 * previous && cells[CELLS - 1] == 1000 * previous + CELLS / 2 - 1);
    MPI_Type_free(&spaced);
    MPI_Win_free(&win);
}

/* The target's pieces are single cells, which touch in another order or leave narrow gaps. */
static void short_pieces(void) {
    enum { SIDE = 20, ALL = SIDE * SIDE };
    long out[ALL], back[SIDE];
    MPI_Datatype column, transposed;
    MPI_Type_vector(SIDE, 1, SIDE, MPI_LONG, &column);
    MPI_Type_create_hvector(SIDE, 1, sizeof(long), column, &transposed);
    MPI_Type_commit(&column), MPI_Type_commit(&transposed);
    for (int i = 0; i < ALL; i++) out[i] = i;
    open_window();
    MPI_Win_fence(0, win);
    MPI_Put(out, ALL, MPI_LONG, next, 0, 1, transposed, win);
    MPI_Win_fence(0, win);
    MPI_Accumulate(out, SIDE, MPI_LONG, next, 1, 1, column, MPI_SUM, win);
    MPI_Win_fence(0, win);
    MPI_Get(back, SIDE, MPI_LONG, next, 1, 1, column, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < SIDE; i++) CHECK(back[i] == SIDE + 2 * i);
    for (int i = 0; i < ALL; i++) CHECK(i % SIDE == 1 || cells[i] == i % SIDE * SIDE + i / SIDE);
    MPI_Type_free(&column), MPI_Type_free(&transposed);
    MPI_Win_free(&win);
}

static void post_start_complete_wait(void) {
    MPI_Group all, origins, targets;
    long value = rank + 1;
    int is_over = 0;
    open_window();
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &previous, &origins);
    MPI_Group_incl(all, 1, &next, &targets);
    if (rank == 0) be_late();
    CHECK(cells[0] == 0);
    MPI_Win_post(origins, 0, win);
    MPI_Win_start(targets, 0, win);
    MPI_Put(&value, 1, MPI_LONG, next, 0, 1, MPI_LONG, win);
    MPI_Win_complete(win);
    while (!is_over) MPI_Win_test(win, &is_over);
    CHECK(cells[0] == previous + 1);
    MPI_Group_free(&all), MPI_Group_free(&origins), MPI_Group_free(&targets);
    MPI_Win_free(&win);
}

/* Rank 0 is outside MPI while the others lock, read and write its counter. */
static void a_passive_target_does_nothing(void) {
    open_window();
    if (rank == 0) usleep(1000);
    for (int round = 0; rank > 0 && round < ROUNDS; round++) {
        long value;
        MPI_Request request;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Rget(&value, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        value++;
        MPI_Put(&value, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
        MPI_Win_unlock(0, win);
    }
    if (OUR_POLICY && rank == 0) CHECK(cells[0] == (size - 1) * ROUNDS);
    MPI_Barrier(WORLD);
    CHECK(fetched(0, 0) == (size - 1) * ROUNDS);
    MPI_Win_free(&win);
}

/* Rank 1 starts long accumulates, after this delay, while the others are in their short ones. */
static void long_and_short_accumulates_exclude_each_other(double delay) {
    long ones[CELLS], old, last = -1;
    for (int i = 0; i < CELLS; i++) ones[i] = 1;
    open_window();
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    for (double begin = MPI_Wtime(); rank == 1 && MPI_Wtime() < begin + delay;) continue;
    for (int round = 0; round < ROUNDS; round++) {
        if (rank == 1) MPI_Accumulate(ones, CELLS, MPI_LONG, 0, 0, CELLS, MPI_LONG, MPI_SUM, win);
        for (int i = 0; i < 3; i++) {
            MPI_Fetch_and_op(ones, &old, MPI_LONG, 0, 0, MPI_SUM, win);
            MPI_Win_flush(0, win);
            CHECK(old > last);
            last = old;
        }
    }
    MPI_Win_unlock_all(win);
    MPI_Barrier(WORLD);
    CHECK(fetched(0, 0) == ROUNDS * (1 + 3 * size) && fetched(0, CELLS - 1) == ROUNDS);
    MPI_Win_free(&win);
}

static void a_short_accumulate_waits_for_no_answer(void) {
    open_window();
    MPI_Win_fence(0, win);
    double begin = MPI_Wtime();
    MPI_Accumulate(&(long){7}, 1, MPI_LONG, next, 0, 1, MPI_LONG, MPI_SUM, win);
    CHECK(MPI_Wtime() - begin < 1e-6);
    MPI_Win_fence(0, win);
    CHECK(cells[0] == 7);
    MPI_Win_free(&win);
}

static void every_kind_of_element(void) {
    struct Mixed {
        double real;
        struct { short value; int index; } pair;
        int winner;
        char count;
    } own = {1, {99, -1}, -1, 0}, mine = {2, {rank / 2, rank}, rank, 1};
    int old, nobody = -1, winners;
    MPI_Aint base;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, &own, sizeof own);
    MPI_Get_address(&own, &base);
    MPI_Bcast(&base, 1, MPI_AINT, 0, WORLD);
#define AT(member) (base + (MPI_Aint)offsetof(struct Mixed, member))
    MPI_Win_fence(0, win);
    MPI_Accumulate(&mine.real, 1, MPI_DOUBLE, 0, AT(real), 1, MPI_DOUBLE, MPI_SUM, win);
    MPI_Compare_and_swap(&mine.winner, &nobody, &old, MPI_INT, 0, AT(winner), win);
    MPI_Accumulate(&mine.pair, 1, MPI_SHORT_INT, 0, AT(pair), 1, MPI_SHORT_INT, MPI_MINLOC, win);
    MPI_Accumulate(&mine.count, 1, MPI_CHAR, 0, AT(count), 1, MPI_CHAR, MPI_SUM, win);
    MPI_Win_fence(0, win);
    CHECK(rank > 0 || own.real == 1 + 2 * size);
    MPI_Win_fence(0, win);
    MPI_Accumulate(&mine.real, 1, MPI_DOUBLE, 0, AT(real), 1, MPI_DOUBLE, MPI_PROD, win);
    MPI_Win_fence(0, win);
    MPI_Allreduce(&(int){old == -1}, &winners, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(winners == 1);
    if (rank == 0) CHECK(own.real == (1 + 2 * size) << size && own.count == size && own.pair.index == 0);
    MPI_Win_detach(win, &own);
    MPI_Win_free(&win);
}

static void a_rank_may_spin_on_its_own_window(void) {
    open_window();
    MPI_Win_lock_all(0, win);
    while (rank > 0 && *(volatile long *)cells == 0) MPI_Win_sync(win);
    MPI_Put(&(long){1}, 1, MPI_LONG, next, 0, 1, MPI_LONG, win);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void mistakes_are_refused(void) {
    long value = 0;
    MPI_Win shared;
    open_window();
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(MPI_Put(&value, 1, MPI_LONG, next, 0, 1, MPI_LONG, win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_unlock(next, win) == MPI_ERR_RMA_SYNC && MPI_Win_wait(win) == MPI_ERR_RMA_SYNC);
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    CHECK(MPI_Put(&value, 1, MPI_LONG, next, CELLS, 1, MPI_LONG, win) == MPI_ERR_RMA_RANGE);
    CHECK(MPI_Accumulate(&value, 1, MPI_LONG, next, 0, 1, MPI_LONG, MPI_NO_OP, win) == MPI_ERR_OP);
    CHECK(MPI_Accumulate(&value, 1, MPI_DOUBLE, next, 0, 1, MPI_LONG, MPI_SUM, win) == MPI_ERR_TYPE);
    CHECK(MPI_Get(&value, 1, MPI_LONG, next, -1, 1, MPI_LONG, win) == MPI_ERR_DISP);
    CHECK(MPI_Get(&value, 1, MPI_LONG, next, 0, 2, MPI_LONG, win) == MPI_ERR_TRUNCATE);
    CHECK(MPI_Get(&value, 1, MPI_LONG, size, 0, 1, MPI_LONG, win) == MPI_ERR_RANK);
    CHECK(MPI_Win_free(&win) == MPI_ERR_RMA_SYNC);
    MPI_Win_unlock(next, win);
    MPI_Win_free(&win);
    CHECK(MPI_Win_fence(0, win) == MPI_ERR_WIN);
    CHECK(MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, WORLD, &cells, &shared) == MPI_ERR_RMA_SHARED);
}

int main(void) {
    start();
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    fences_and_gaps(1);
    fences_and_gaps(150);
    short_pieces();
    post_start_complete_wait();
    a_passive_target_does_nothing();
    for (int i = 0; i < 4; i++) long_and_short_accumulates_exclude_each_other(i * 0.7e-6);
    every_kind_of_element();
    if (OUR_POLICY) a_short_accumulate_waits_for_no_answer();
    if (OUR_POLICY) a_rank_may_spin_on_its_own_window(), mistakes_are_refused();
    return finish();
}
