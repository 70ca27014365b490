/* Buffered sends, and persistent and generalized requests. On two ranks. */

#include "check.h"

enum { LONG = 4 * EAGER_LIMIT };

static void buffered_sends_wait_for_nobody(void) {
    static unsigned char room[2 * (LONG + MPI_BSEND_OVERHEAD)], bytes[LONG];
    void *detached;
    int detached_bytes;
    MPI_Buffer_attach(room, sizeof room);
    for (int tag = 0; tag < 2; tag++) {
        fill(bytes, LONG, 2 * rank + tag);
        MPI_Bsend(bytes, LONG, MPI_BYTE, !rank, tag, WORLD);
    }
    if (OUR_POLICY) CHECK(MPI_Bsend(bytes, 1, MPI_BYTE, !rank, 2, WORLD) == MPI_ERR_BUFFER);
    MPI_Barrier(WORLD);
    for (int tag = 1; tag >= 0; tag--) {
        MPI_Recv(bytes, LONG, MPI_BYTE, !rank, tag, WORLD, MPI_STATUS_IGNORE);
        CHECK(holds(bytes, LONG, 2 * !rank + tag));
    }
    MPI_Buffer_detach(&detached, &detached_bytes);
    CHECK(detached == room && detached_bytes == sizeof room);

    /* An eager message leaves at once, so room for one serves for any number. */
    MPI_Buffer_attach(room, 4000 + MPI_BSEND_OVERHEAD);
    for (int i = 0; i < 5; i++) CHECK(!MPI_Bsend(bytes, 4000, MPI_BYTE, !rank, 0, WORLD));
    for (int i = 0; i < 5; i++) MPI_Recv(bytes, 4000, MPI_BYTE, !rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&detached, &detached_bytes);
}

static void persistent_requests_start_afresh(void) {
    int out[3], in[2], flag, index;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Datatype ends;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_Recv_init(in, 2, MPI_INT, MPI_ANY_SOURCE, 7, WORLD, &requests[0]);
    MPI_Ssend_init(out, 1, ends, !rank, 7, WORLD, &requests[1]);
    MPI_Type_free(&ends);
    for (int round = 0; round < 3; round++) {
        out[0] = round, out[2] = rank;
        MPI_Startall(2, requests);
        do MPI_Request_get_status(requests[0], &flag, MPI_STATUS_IGNORE);
        while (!flag);
        MPI_Waitall(2, requests, statuses);
        CHECK(in[0] == round && in[1] == !rank && statuses[0].MPI_SOURCE == !rank);
    }
    MPI_Waitany(2, requests, &index, statuses);
    CHECK(index == MPI_UNDEFINED && requests[0] != MPI_REQUEST_NULL);
    MPI_Start(&requests[0]);
    if (OUR_POLICY) CHECK(MPI_Start(&requests[0]) == MPI_ERR_REQUEST);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], statuses);
    MPI_Test_cancelled(statuses, &flag);
    CHECK(flag);
    for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]);
}

static int query(void *calls, MPI_Status *status) {
    strcat(calls, "q");
    status->MPI_TAG = 5;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_DOUBLE, 3);
}

static int let_go(void *calls) { return !strcat(calls, "f"); }
static int cancel(void *calls, int complete) { return !strcat(calls, complete ? "C" : "c"); }

static void generalized_requests_call_back(void) {
    char calls[8] = "";
    int flag;
    MPI_Request request, copy;
    MPI_Status status;
    MPI_Grequest_start(query, let_go, cancel, calls, &request);
    MPI_Test(&request, &flag, &status);
    MPI_Cancel(&request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    CHECK(!flag && !strcmp(calls, "cqf") && status.MPI_TAG == 5);
    CHECK(count_of(&status, MPI_BYTE) == 24);

    MPI_Grequest_start(query, let_go, cancel, calls, &request);
    copy = request;
    MPI_Request_free(&request);
    MPI_Grequest_complete(copy);
    CHECK(!strcmp(calls, "cqff"));
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    buffered_sends_wait_for_nobody();
    persistent_requests_start_afresh();
    generalized_requests_call_back();
    return finish();
}
