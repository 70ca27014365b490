/* The wait and test families, on rank 0, with rank 1 sending late and only when asked. */

#include "check.h"

enum { COUNT = 4, ABSENT = 1, ASK = 100, STOP = -1 };

static int values[COUNT];
static MPI_Request requests[COUNT];
static MPI_Status statuses[COUNT];

/* Answers each tag that it is given with two integers under that tag. */
static void serve(void) {
    for (int tag; MPI_Recv(&tag, 1, MPI_INT, 0, ASK, WORLD, MPI_STATUS_IGNORE), tag != STOP;) {
        usleep(20);
        MPI_Send((int[]){10 + tag, 0}, tag < COUNT ? 1 : 2, MPI_INT, 0, tag, WORLD);
    }
}

static void ask_for(int tag) { MPI_Send(&tag, 1, MPI_INT, 1, ASK, WORLD); }

/* A receive in every place but one, with its place as its tag. */
static void post(void) {
    for (int i = 0; i < COUNT; i++) {
        values[i] = 0;
        requests[i] = MPI_REQUEST_NULL;
        if (i != ABSENT) MPI_Irecv(&values[i], 1, MPI_INT, 1, i, WORLD, &requests[i]);
    }
}

static int arrived(int i, const MPI_Status *status) {
    return requests[i] == MPI_REQUEST_NULL && values[i] == 10 + i && status->MPI_SOURCE == 1 &&
           status->MPI_TAG == i && count_of(status, MPI_INT) == 1;
}

static int is_empty(const MPI_Status *status) {
    return status->MPI_SOURCE == MPI_ANY_SOURCE && status->MPI_TAG == MPI_ANY_TAG &&
           count_of(status, MPI_INT) == 0;
}

static void one(int polling) {
    int flag = 0;
    post();
    MPI_Test(&requests[0], &flag, statuses);
    CHECK(!flag && requests[0] != MPI_REQUEST_NULL);
    for (int i = 0; i < COUNT; i++) {
        if (i != ABSENT) ask_for(i);
        for (flag = !polling; !flag;) MPI_Test(&requests[i], &flag, statuses);
        if (!polling) MPI_Wait(&requests[i], statuses);
        CHECK(i == ABSENT ? is_empty(statuses) : arrived(i, statuses));
    }
}

static void all(int polling) {
    int flag;
    post();
    ask_for(0);
    ask_for(3);
    be_late();
    MPI_Testall(COUNT, requests, &flag, statuses);
    CHECK(!flag && requests[0] != MPI_REQUEST_NULL);
    ask_for(2);
    while (polling && !flag) MPI_Testall(COUNT, requests, &flag, statuses);
    if (!polling) MPI_Waitall(COUNT, requests, statuses);
    for (int i = 0; i < COUNT; i++)
        CHECK(i == ABSENT ? is_empty(&statuses[i]) : arrived(i, &statuses[i]));
}

static void any(int polling) {
    int order[] = {2, 0, 3, MPI_UNDEFINED}, index, flag;
    post();
    MPI_Testany(COUNT, requests, &index, &flag, statuses);
    CHECK(!flag && index == MPI_UNDEFINED);
    for (int i = 0; i < LENGTH(order); i++) {
        if (order[i] != MPI_UNDEFINED) ask_for(order[i]);
        for (flag = !polling; !flag;) MPI_Testany(COUNT, requests, &index, &flag, statuses);
        if (!polling) MPI_Waitany(COUNT, requests, &index, statuses);
        CHECK(index == order[i]);
        CHECK(index == MPI_UNDEFINED ? is_empty(statuses) : arrived(index, statuses));
    }
}

static void some(int polling) {
    int indices[COUNT], count, total = 0;
    post();
    MPI_Testsome(COUNT, requests, &count, indices, statuses);
    CHECK(count == 0);
    ask_for(3);
    ask_for(0);
    be_late();
    ask_for(2);
    while (count != MPI_UNDEFINED) {
        (polling ? MPI_Testsome : MPI_Waitsome)(COUNT, requests, &count, indices, statuses);
        CHECK(polling || count != 0);
        if (OUR_POLICY && total == 0) CHECK(count == 2);
        for (int i = 0; i < count; i++, total++) CHECK(arrived(indices[i], &statuses[i]));
    }
    CHECK(total == COUNT - 1);
}

static void one_failure_among_many_shows_in_its_status(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Irecv(&values[0], 1, MPI_INT, 1, 0, WORLD, &requests[0]);
    MPI_Irecv(&values[1], 1, MPI_INT, 1, COUNT, WORLD, &requests[1]);
    ask_for(0);
    ask_for(COUNT);
    CHECK(class_of(MPI_Waitall(2, requests, statuses)) == MPI_ERR_IN_STATUS);
    CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS);
    CHECK(class_of(statuses[1].MPI_ERROR) == MPI_ERR_TRUNCATE);
}

static void a_freed_send_still_arrives(void) {
    static const int stop = STOP;
    MPI_Issend(&stop, 1, MPI_INT, 1, ASK, WORLD, requests);
    MPI_Request_free(requests);
    CHECK(requests[0] == MPI_REQUEST_NULL);
}

int main(void) {
    start();
    if (rank == 1) serve();
    if (rank == 0) {
        for (int polling = 0; polling < 2; polling++) {
            one(polling);
            all(polling);
            any(polling);
            some(polling);
        }
        one_failure_among_many_shows_in_its_status();
        a_freed_send_still_arrives();
    }
    MPI_Barrier(WORLD);
    return finish();
}
