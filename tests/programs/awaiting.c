/* Usage: awaiting test|testall|testsome|iprobe|operation|cancelled|lock|window|halo|overlap
 * On two ranks: ways in which one waits for the other, that a replay must not get wrong. */

#include "check.h"

enum { LONG_BYTES = 100000 };

static char bytes[LONG_BYTES], packed[LONG_BYTES];

static void ping_pong(const char *way) {
    for (int turn = 0; turn < 200; turn++) {
        MPI_Request request;
        int has_come = 0, index;
        if (turn % 2 == rank) {
            MPI_Send(bytes, 8, MPI_BYTE, !rank, 0, WORLD);
            continue;
        }
        while (!strcmp(way, "iprobe") && !has_come) MPI_Iprobe(!rank, 0, WORLD, &has_come, MPI_STATUS_IGNORE);
        MPI_Irecv(bytes, 8, MPI_BYTE, !rank, 0, WORLD, &request);
        MPI_Status status;
        while (!has_come) {
            if (!strcmp(way, "test")) MPI_Test(&request, &has_come, &status);
            else if (!strcmp(way, "testall")) MPI_Testall(1, &request, &has_come, &status);
            else MPI_Testsome(1, &request, &has_come, &index, &status);
        }
        if (request != MPI_REQUEST_NULL) MPI_Wait(&request, &status);
    }
}

/* Computes in slices between polls, and does as many however soon the messages come. */
static void overlap(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int have_come = 0;
    for (int tag = 0; tag < 2; tag++) MPI_Irecv(bytes + tag, 1, MPI_BYTE, !rank, tag, WORLD, &requests[tag]);
    for (int tag = 0; tag < 2; tag++) MPI_Send(packed, 1, MPI_BYTE, !rank, tag, WORLD);
    for (int slice = 0; slice < 5000; slice++) {
        for (volatile int left = 3000; left > 0; left--) {}
        if (!have_come) MPI_Testall(2, requests, &have_come, statuses);
    }
    MPI_Waitall(2, requests, statuses);
}

static void slow_operation(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
    for (volatile int left = 5000000; left > 0; left--) {}
}

static void operation(void) {
    MPI_Op op;
    MPI_Op_create(slow_operation, 1, &op);
    if (rank == 1) usleep(20000);
    MPI_Reduce(bytes, packed, 1, MPI_INT, op, 0, WORLD);
    MPI_Op_free(&op);
}

/* Rank 1 sees a message that rank 0 then takes back. */
static void cancelled(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) MPI_Isend(bytes, LONG_BYTES, MPI_BYTE, 1, 0, WORLD, &request);
    else MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    if (rank == 0) MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

/* Where copies are slow, rank 1 is the second to lock, and only then waits while it holds the lock. */
static void lock(MPI_Win win) {
    int position = 0, was_held, one = 1;
    if (rank == 1) MPI_Pack(bytes, LONG_BYTES, MPI_BYTE, packed, LONG_BYTES, &position, WORLD);
    else usleep(100);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Fetch_and_op(&one, &was_held, MPI_INT, 0, 0, MPI_REPLACE, win);
    MPI_Win_flush(0, win);
    CHECK(was_held == rank);
    if (was_held) MPI_Recv(bytes, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_unlock(0, win);
    if (!was_held) MPI_Send(bytes, 0, MPI_BYTE, 1, 0, WORLD);
}

static void window(MPI_Win win) {
    int flag = 0, other, one = 1;
    MPI_Win_lock_all(0, win);
    if (rank == 0) usleep(1000);
    do {
        MPI_Fetch_and_op(&one, &flag, MPI_INT, 0, 0, rank == 0 ? MPI_REPLACE : MPI_NO_OP, win);
        MPI_Get(&other, 1, MPI_INT, 0, 1, 1, MPI_INT, win);
        MPI_Win_flush(0, win);
    } while (rank == 1 && !flag);
    MPI_Win_unlock_all(win);
}

static void halo(MPI_Win win) {
    MPI_Win_fence(0, win);
    for (int step = 0, value; step < 5; step++) {
        MPI_Get(&value, 1, MPI_INT, !rank, 0, 1, MPI_INT, win);
        MPI_Win_fence(0, win);
    }
}

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2 && size == 2);
    const char *way = argv[1];
    void (*use)(MPI_Win) = !strcmp(way, "lock") ? lock : !strcmp(way, "window") ? window : NULL;
    if (use || !strcmp(way, "halo")) {
        static int words[2];
        MPI_Win win;
        MPI_Win_create(words, sizeof words, sizeof *words, MPI_INFO_NULL, WORLD, &win);
        (use ? use : halo)(win);
        MPI_Win_free(&win);
    } else if (!strcmp(way, "overlap")) {
        overlap();
    } else if (!strcmp(way, "operation")) {
        operation();
    } else if (!strcmp(way, "cancelled")) {
        cancelled();
    } else {
        ping_pong(way);
    }
    return finish();
}
