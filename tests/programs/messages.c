/* Sends and receives between ranks 0 and 1: modes, sizes, order, tags and truncation. */

#include "check.h"

typedef int Send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int Isend(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

/* One message into a buffer of `room` bytes, by whichever of the two sends is given. */
static void transfer(Send *send, Isend *isend, int length, int room, int expected) {
    static int tag;
    int kept = length < room ? length : room;
    unsigned char *buffer = guarded(rank == 0 ? length : room);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    tag++;
    if (rank == 1 && expected) MPI_Irecv(buffer, room, MPI_BYTE, 0, tag, WORLD, &request);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        fill(buffer, length, tag);
        int code = send ? send(buffer, length, MPI_BYTE, 1, tag, WORLD)
                        : isend(buffer, length, MPI_BYTE, 1, tag, WORLD, &request);
        CHECK(code == MPI_SUCCESS && MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
        release(buffer, length);
        return;
    }
    if (!expected) be_late();
    int code = expected ? MPI_Wait(&request, &status)
                        : MPI_Recv(buffer, room, MPI_BYTE, MPI_ANY_SOURCE, tag, WORLD, &status);
    CHECK(class_of(code) == (length > room ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
    if (OUR_POLICY || length <= room) {
        CHECK(status.MPI_SOURCE == 0 && status.MPI_TAG == tag);
        CHECK(count_of(&status, MPI_BYTE) == kept && holds(buffer, kept, tag));
    }
    release(buffer, kept);
}

static void every_size_and_mode(void) {
    int lengths[] = {0, 1, 8, 32, 33, 1000, 2048, 2049, 4096, EAGER_LIMIT, EAGER_LIMIT + 1};
    for (int expected = 0; expected < 2; expected++) {
        for (int i = 0; i < LENGTH(lengths); i++)
            transfer(MPI_Send, NULL, lengths[i], lengths[i] + 9, expected);
        transfer(MPI_Ssend, NULL, 0, 0, expected);
        transfer(NULL, MPI_Issend, 100, 100, expected);
        transfer(NULL, MPI_Isend, 100, 100, expected);
    }
    transfer(MPI_Rsend, NULL, 100, 100, 1);
    transfer(NULL, MPI_Irsend, 100, 100, 1);
}

static void truncation_spares_memory_and_later_traffic(void) {
    for (int expected = 0; expected < 2; expected++) {
        transfer(MPI_Send, NULL, 16, 8, expected);
        transfer(MPI_Send, NULL, EAGER_LIMIT, 2047, expected);
        transfer(MPI_Send, NULL, 4 * EAGER_LIMIT, EAGER_LIMIT + 1, expected);
        transfer(MPI_Ssend, NULL, 16, 0, expected);
        transfer(MPI_Send, NULL, 16, 16, expected);
    }
}

static void the_oldest_matching_receive_wins(void) {
    int sources[] = {MPI_ANY_SOURCE, 0, 0}, tags[] = {7, 7, MPI_ANY_TAG}, sent_tags[] = {8, 7, 7};
    for (int posted_early = 3; posted_early >= 0; posted_early--) {
        int values[3];
        MPI_Request requests[3];
        MPI_Status statuses[3];
        for (int i = 0; rank == 1 && i < posted_early; i++)
            MPI_Irecv(&values[i], 1, MPI_INT, sources[i], tags[i], WORLD, &requests[i]);
        MPI_Barrier(WORLD);
        if (rank == 0) {
            for (int i = 0; i < 3; i++) {
                values[i] = i + 1;
                MPI_Isend(&values[i], 1, MPI_INT, 1, sent_tags[i], WORLD, &requests[i]);
            }
            MPI_Waitall(3, requests, statuses);
            continue;
        }
        be_late();
        for (int i = posted_early; i < 3; i++)
            MPI_Irecv(&values[i], 1, MPI_INT, sources[i], tags[i], WORLD, &requests[i]);
        MPI_Waitall(3, requests, statuses);
        CHECK(values[0] == 2 && values[1] == 3 && values[2] == 1);
        for (int i = 0; i < 3; i++)
            CHECK(statuses[i].MPI_SOURCE == 0 && statuses[i].MPI_TAG == sent_tags[values[i] - 1]);
    }
}

static void a_wild_receive_takes_nothing_of_the_librarys(void) {
    int value = 0, one = 1, result, done;
    MPI_Request wild, request;
    if (rank == 0) {
        MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &wild);
        MPI_Issend(&one, 1, MPI_INT, 1, 0, WORLD, &request);
        be_late();
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Recv(&result, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(&one, &result, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Allreduce(&one, &result, 1, MPI_INT, MPI_PROD, WORLD);
    if (rank == 0) {
        MPI_Test(&wild, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
    }
    MPI_Bcast(&one, 1, MPI_INT, 0, WORLD);
    if (rank == 1) MPI_Send(&(int){42}, 1, MPI_INT, 0, 0, WORLD);
    if (rank == 0) CHECK(MPI_Wait(&wild, MPI_STATUS_IGNORE) == MPI_SUCCESS && value == 42);
}

static void a_synchronous_send_waits_for_its_receive(void) {
    double before = MPI_Wtime();
    transfer(MPI_Ssend, NULL, 8, 8, 0);
    CHECK(MPI_Wtime() - before >= 500e-6);
}

static void an_empty_message_keeps_its_place(void) {
    if (rank == 0) {
        MPI_Send(NULL, 0, MPI_INT, 1, 5, WORLD);
        MPI_Send(&(int){9}, 1, MPI_INT, 1, 6, WORLD);
        return;
    }
    int *value = guarded(sizeof(int));
    MPI_Status status;
    MPI_Recv(value, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, &status);
    CHECK(status.MPI_TAG == 5 && count_of(&status, MPI_INT) == 0 && untouched(value, sizeof(int)));
    MPI_Recv(value, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, &status);
    CHECK(status.MPI_TAG == 6 && *value == 9 && count_of(&status, MPI_DOUBLE) == MPI_UNDEFINED);
    release(value, sizeof(int));
}

static void no_two_tags_alias(void) {
    int *bound, found, tags[36] = {0, 32767}, count = 2;
    MPI_Request requests[36];
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &bound, &found);
    CHECK(found && *bound >= 32767);
    tags[count++] = *bound;
    for (long power = 1; power < *bound; power *= 2) tags[count++] = power;
    for (int i = 0; rank == 0 && i < count; i++)
        MPI_Isend(&tags[i], 1, MPI_INT, 1, tags[i], WORLD, &requests[i]);
    for (int i = count - 1, value; i >= 0; i--) {
        MPI_Status status;
        if (rank == 0) {
            MPI_Wait(&requests[i], &status);
        } else {
            MPI_Recv(&value, 1, MPI_INT, 0, tags[i], WORLD, &status);
            CHECK(value == tags[i] && status.MPI_TAG == tags[i]);
        }
    }
    if (OUR_POLICY)
        CHECK(class_of(MPI_Send(NULL, 0, MPI_INT, 0, *bound + 1, WORLD)) == MPI_ERR_TAG);
}

static void exchanges(void) {
    enum { BYTES = EAGER_LIMIT + 1 };
    unsigned char *mine = guarded(BYTES), *theirs = guarded(BYTES);
    int other = 1 - rank;
    MPI_Status status;
    fill(mine, BYTES, rank);
    MPI_Sendrecv(mine, BYTES, MPI_BYTE, MPI_PROC_NULL, 0, theirs, BYTES, MPI_BYTE, MPI_PROC_NULL, 0,
                 WORLD, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
    CHECK(count_of(&status, MPI_BYTE) == 0 && untouched(theirs, BYTES));
    MPI_Sendrecv(mine, BYTES, MPI_BYTE, rank, 1, theirs, BYTES, MPI_BYTE, rank, 1, WORLD, &status);
    CHECK(status.MPI_SOURCE == rank && holds(theirs, BYTES, rank));
    MPI_Sendrecv_replace(mine, BYTES, MPI_BYTE, other, 2, other, 2, WORLD, &status);
    CHECK(status.MPI_SOURCE == other && holds(mine, BYTES, other));
    release(mine, BYTES);
    release(theirs, BYTES);
}

static void padding_is_not_part_of_a_message(void) {
    enum { PAIRS = 10 };
    struct { short value; int index; } *pairs = guarded(PAIRS * sizeof *pairs);
    MPI_Status status;
    if (rank == 0) {
        memset(pairs, 0, PAIRS * sizeof *pairs);
        for (int i = 0; i < PAIRS; i++) pairs[i].value = i, pairs[i].index = -i;
        for (int tag = 0; tag < 2; tag++) MPI_Send(pairs, PAIRS, MPI_SHORT_INT, 1, tag, WORLD);
    }
    for (int tag = 0; rank == 1 && tag < 2; tag++) {
        memset(pairs, GUARD, PAIRS * sizeof *pairs);
        MPI_Recv(pairs, PAIRS, MPI_SHORT_INT, 0, tag, WORLD, &status);
        CHECK(count_of(&status, MPI_SHORT_INT) == PAIRS);
        CHECK(count_of(&status, MPI_BYTE) == 6 * PAIRS);
        for (int i = 0; i < PAIRS; i++)
            CHECK(pairs[i].value == i && pairs[i].index == -i && untouched(&pairs[i].value + 1, 2));
        be_late();
    }
    release(pairs, PAIRS * sizeof *pairs);
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    every_size_and_mode();
    truncation_spares_memory_and_later_traffic();
    the_oldest_matching_receive_wins();
    a_wild_receive_takes_nothing_of_the_librarys();
    a_synchronous_send_waits_for_its_receive();
    an_empty_message_keeps_its_place();
    no_two_tags_alias();
    exchanges();
    padding_is_not_part_of_a_message();
    return finish();
}
