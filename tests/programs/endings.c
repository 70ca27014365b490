/* How requests and communicators end: statuses, long arrays, cancelled sends and disconnection. */

#include "check.h"

enum { MANY = 150, UNSET = 12345, LONG = 4 * EAGER_LIMIT };

static void one_request_leaves_the_error_alone(void) {
    int values[2] = {0}, flag = 0;
    MPI_Request request;
    MPI_Status status = {.MPI_ERROR = UNSET};
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Isend(values, 2, MPI_INT, rank, 0, WORLD, &request);
    MPI_Probe(rank, 0, WORLD, &status);
    CHECK(class_of(MPI_Recv(&flag, 1, MPI_INT, rank, 0, WORLD, &status)) == MPI_ERR_TRUNCATE);
    MPI_Wait(&request, &status);
    MPI_Wait(&request, &status);
    MPI_Irecv(values, 1, MPI_INT, rank, 1, WORLD, &request);
    MPI_Cancel(&request);
    for (flag = 0; !flag;) MPI_Test(&request, &flag, &status);
    CHECK(!OUR_POLICY || status.MPI_ERROR == UNSET);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

enum { WAITANY, TESTANY, WAITSOME, TESTSOME, WAYS };

/* Returns how many have completed, or MPI_UNDEFINED. */
static int complete(int way, MPI_Request *requests, int *places) {
    int count = 0, flag = 1;
    if (way == WAITANY) MPI_Waitany(MANY, requests, places, MPI_STATUS_IGNORE);
    if (way == TESTANY) MPI_Testany(MANY, requests, places, &flag, MPI_STATUS_IGNORE);
    if (way <= TESTANY) return !flag ? 0 : *places == MPI_UNDEFINED ? MPI_UNDEFINED : 1;
    static MPI_Status statuses[MANY];
    (way == WAITSOME ? MPI_Waitsome : MPI_Testsome)(MANY, requests, &count, places, statuses);
    return count;
}

/* Rank 1 sends what it is asked for, one at a time, while rank 0 moves the handles about. */
static void long_arrays(int way) {
    static int values[MANY], places[MANY];
    static MPI_Request requests[MANY];
    for (int i = 0, tag; rank == 1 && i < 2 * MANY; i++) {
        MPI_Recv(&tag, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Send(&tag, 1, MPI_INT, 0, tag, WORLD);
    }
    if (rank != 0) return;
    for (int i = 0; i < MANY; i++) MPI_Irecv(&values[i], 1, MPI_INT, 1, i, WORLD, &requests[i]);
    for (int i = 0; i < 2 * MANY; i++) {
        int tag = i * 7 % MANY, place = tag, other = (tag + 1) % MANY, count;
        if (i % 5 == 4) {
            MPI_Request moved = requests[tag];
            requests[tag] = requests[other], requests[place = other] = moved;
        }
        values[tag] = -1;
        MPI_Send(&tag, 1, MPI_INT, 1, 0, WORLD);
        while ((count = complete(way, requests, places)) == 0) {}
        CHECK(count == 1 && places[0] == place && values[tag] == tag);
        requests[other] = requests[place == tag ? other : tag], requests[tag] = MPI_REQUEST_NULL;
        if (i >= MANY) continue;
        MPI_Request again;
        MPI_Irecv(&values[tag], 1, MPI_INT, 1, tag, WORLD, i % 3 ? &requests[tag] : &again);
        if (i % 3 == 0) requests[tag] = again;
    }
    CHECK(complete(way, requests, places) == MPI_UNDEFINED);
}

static void all_of_a_long_array(void) {
    static int values[MANY];
    static MPI_Request requests[MANY];
    static MPI_Status statuses[MANY];
    int flag;
    for (int i = 0; i < MANY; i++) MPI_Recv_init(&values[i], 1, MPI_INT, rank, i, WORLD, &requests[i]);
    MPI_Startall(MANY, requests);
    for (int i = 0; i < MANY; i++) {
        MPI_Testall(MANY, requests, &flag, statuses);
        CHECK(!flag);
        MPI_Ssend(&i, 1, MPI_INT, rank, (i + MANY / 2) % MANY, WORLD);
    }
    while (!flag) MPI_Testall(MANY, requests, &flag, statuses);
    for (int i = 0; i < MANY; i++) {
        CHECK(statuses[i].MPI_TAG == i && values[i] == (i + MANY / 2) % MANY);
        MPI_Request_free(&requests[i]);
    }
}

/* Of sends with one envelope, every other is cancelled, and the rest arrive in order. */
static void sends_are_withdrawn(void) {
    enum { SENDS = 40 };
    int values[SENDS], flag;
    MPI_Request requests[SENDS];
    MPI_Status status;
    for (int i = 0; i < SENDS && rank == 0; i++) {
        values[i] = i;
        MPI_Issend(&values[i], 1, MPI_INT, 1, 0, WORLD, &requests[i]);
    }
    for (int i = 1; i < SENDS && rank == 0; i += 2) {
        MPI_Cancel(&requests[i]);
        if (i % 8 != 7) continue;
        for (int earlier = i - 6; earlier <= i; earlier += 2) {
            MPI_Wait(&requests[earlier], &status);
            MPI_Test_cancelled(&status, &flag);
            CHECK(flag);
        }
    }
    MPI_Barrier(WORLD);
    for (int i = 0; i < SENDS; i += 2) {
        if (rank == 0) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        if (rank == 1) MPI_Recv(values, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(rank != 1 || values[0] == i);
    }
    MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);

    /* A cancel that comes too late must not take the next send instead. */
    if (rank == 1) MPI_Irecv(values, 1, MPI_INT, 0, 0, WORLD, requests);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Issend(values, 1, MPI_INT, 1, 0, WORLD, requests);
        MPI_Cancel(requests);
        MPI_Wait(requests, &status);
        MPI_Test_cancelled(&status, &flag);
        CHECK(!flag);
        MPI_Ssend(values, 1, MPI_INT, 1, 0, WORLD);
    } else if (rank == 1) {
        be_late();
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(values, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

static int count_deletion(MPI_Comm comm, int key, void *count, void *state) {
    (void)comm, (void)key, (void)state;
    return ++*(int *)count, MPI_SUCCESS;
}

static void disconnecting_waits_for_freed_requests(void) {
    static unsigned char bytes[LONG];
    int key, deletions = 0;
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, count_deletion, &key, NULL);
    MPI_Comm_set_attr(comm, key, &deletions);
    if (rank == 0) {
        fill(bytes, LONG, 1);
        be_late();
        MPI_Isend(bytes, LONG, MPI_BYTE, 1, 0, comm, &request);
    }
    if (rank == 1) MPI_Irecv(bytes, LONG, MPI_BYTE, 0, 0, comm, &request);
    if (rank < 2) MPI_Request_free(&request);
    MPI_Comm_disconnect(&comm);
    CHECK(comm == MPI_COMM_NULL && deletions == 1);
    CHECK(!OUR_POLICY || rank != 1 || holds(bytes, LONG, 1));
    MPI_Barrier(WORLD);
}

int main(void) {
    start();
    one_request_leaves_the_error_alone();
    for (int way = 0; way < WAYS; way++) long_arrays(way);
    all_of_a_long_array();
    if (OUR_POLICY) sends_are_withdrawn();
    disconnecting_waits_for_freed_requests();
    return finish();
}
