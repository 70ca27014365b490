/* Partitioned messages, each from a rank to the next. */

#include "check.h"

static int next, previous;

static int value(int source, int round, int index) { return source * 1000003 + round * 10007 + index; }

/* So many integers in so many partitions at each end, with a gap after each if `stride` is 2. */
static void exchange(int total, int send_parts, int receive_parts, int send_stride, int stride) {
    int *out = calloc(2 * total + 1, sizeof(int)), *in = guarded(stride * total * sizeof(int));
    MPI_Datatype types[3] = {MPI_DATATYPE_NULL, MPI_INT};
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), types + 2);
    MPI_Type_commit(types + 2);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Psend_init(out, send_parts, total / send_parts, types[send_stride], next, 5, WORLD,
                   MPI_INFO_NULL, requests);
    MPI_Precv_init(in, receive_parts, total / receive_parts, types[stride], previous, 5, WORLD,
                   MPI_INFO_NULL, requests + 1);
    MPI_Type_free(types + 2);
    for (int round = 0; round < 2; round++) {
        MPI_Startall(2, requests);
        if (round == 1) {
            int flag;
            MPI_Parrived(requests[1], 0, &flag);
            CHECK(!flag);
            MPI_Barrier(WORLD);
        }
        for (int part = send_parts - 1, each = total / send_parts; part >= 0; part--) {
            for (int i = part * each; i < (part + 1) * each; i++)
                out[i * send_stride] = value(rank, round, i);
            if (round == 0) MPI_Pready(part, requests[0]);
        }
        if (round == 1) {
            MPI_Pready_list(1, (int[]){0}, requests[0]);
            if (send_parts > 1) MPI_Pready_range(1, send_parts - 1, requests[0]);
        }
        for (int part = 0, each = total / receive_parts; part < receive_parts; part++) {
            for (int flag = 0; !flag;) MPI_Parrived(requests[1], part, &flag);
            for (int i = part * each; i < (part + 1) * each; i++) {
                CHECK(in[i * stride] == value(previous, round, i));
                CHECK(stride == 1 || untouched(in + 2 * i + 1, sizeof(int)));
            }
        }
        MPI_Waitall(2, requests, statuses);
        CHECK(statuses[1].MPI_SOURCE == previous && statuses[1].MPI_TAG == 5);
        CHECK(count_of(statuses + 1, MPI_INT) == total);
    }
    MPI_Request_free(requests), MPI_Request_free(requests + 1);
    release(in, stride * total * sizeof(int)), free(out);
}

/* They match in the order in which they were made, and never a message of another kind. */
static void matching(void) {
    int out[2] = {1, 2}, in[2], plain = 0, flag;
    MPI_Request requests[4], wildcard;
    MPI_Irecv(&plain, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &wildcard);
    for (int i = 0; i < 2; i++) {
        MPI_Psend_init(out + i, 1, 1, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, requests + i);
        MPI_Precv_init(in + i, 1, 1, MPI_INT, previous, 0, WORLD, MPI_INFO_NULL, requests + 2 + i);
    }
    if (OUR_POLICY) MPI_Parrived(requests[2], 0, &flag), CHECK(flag);
    MPI_Startall(4, requests);
    MPI_Pready(0, requests[1]), MPI_Pready(0, requests[0]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Send((int[]){3}, 1, MPI_INT, next, 0, WORLD);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    CHECK(in[0] == 1 && in[1] == 2 && plain == 3);
    for (int i = 0; i < 4; i++) MPI_Request_free(requests + i);
}

/* A partition travels before the others are ready, and each mistake has its class. */
static void early_birds_and_mistakes(void) {
    int out[3] = {7, 8, 9}, *in = guarded(2 * sizeof(int)), flag = 0;
    MPI_Request send, receive, nobody;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Psend_init(out, 3, 1, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, &send);
    int code = MPI_Precv_init(in, 2, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_INFO_NULL, &receive);
    CHECK(class_of(code) == MPI_ERR_RANK);
    MPI_Precv_init(in, 2, 1, MPI_INT, previous, 0, WORLD, MPI_INFO_NULL, &receive);
    CHECK(class_of(MPI_Pready(0, send)) == MPI_ERR_REQUEST);
    MPI_Start(&send), MPI_Start(&receive);
    MPI_Pready(1, send);
    CHECK(class_of(MPI_Pready(1, send)) == MPI_ERR_ARG && class_of(MPI_Pready(3, send)) == MPI_ERR_ARG);
    CHECK(class_of(MPI_Pready(0, receive)) == MPI_ERR_REQUEST);
    while (!flag) MPI_Parrived(receive, 1, &flag);
    MPI_Parrived(receive, 0, &flag);
    CHECK(in[1] == 8 && !flag);
    MPI_Barrier(WORLD);
    MPI_Pready_list(2, (int[]){2, 0}, send);
    CHECK(class_of(MPI_Wait(&receive, MPI_STATUS_IGNORE)) == MPI_ERR_TRUNCATE && in[0] == 7);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Precv_init(in, 2, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, &nobody);
    MPI_Status status;
    MPI_Start(&nobody), MPI_Wait(&nobody, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && count_of(&status, MPI_INT) == 0);
    MPI_Request_free(&send), MPI_Request_free(&receive), MPI_Request_free(&nobody);
    release(in, 2 * sizeof(int));
}

int main(void) {
    start();
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    exchange(12, 4, 4, 1, 1);
    exchange(12, 4, 3, 2, 2);
    exchange(6000, 2, 5, 1, 2);
    exchange(600, 300, 1, 2, 1);
    matching();
    if (OUR_POLICY) exchange(0, 2, 3, 1, 1), early_birds_and_mistakes();
    return finish();
}
