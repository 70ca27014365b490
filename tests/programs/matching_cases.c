/* Faults that users of other cards and libraries have met, on two ranks.
 * Arguments: the name of one, and the entries of a queue on the card. */

#include "check.h"

static int entries;

static void send_int(int value, int tag) { MPI_Send(&value, 1, MPI_INT, 1 - rank, tag, WORLD); }

static int was_cancelled(MPI_Request *request) {
    MPI_Status status;
    int cancelled;
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    return cancelled;
}

/* The oldest receive wins, however specific a later one is, and wherever the card's part ends. */
static void wildcard_order(void) {
    const int sources[] = {MPI_ANY_SOURCE, 0, 0}, tags[] = {7, 7, MPI_ANY_TAG}, due[] = {2, 3, 1};
    MPI_Request *idle = malloc(2 * entries * sizeof *idle);
    for (int place = 0; place <= 3; place++) {
        for (int before = entries > 3 ? entries - 3 : 0; before <= entries; before++) {
            int values[3], idlers = 0;
            MPI_Request requests[3];
            MPI_Status statuses[3];
            for (int i = 0; i <= 3 && rank == 1; i++) {
                for (int more = i == 0 ? before : 0; more > 0; more--)
                    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &idle[idlers++]);
                for (int more = i == place && before == entries ? entries : 0; more > 0; more--)
                    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &idle[idlers++]);
                if (i < 3) MPI_Irecv(&values[i], 1, MPI_INT, sources[i], tags[i], WORLD, &requests[i]);
            }
            MPI_Barrier(WORLD);
            if (rank == 0) {
                send_int(1, 8), send_int(2, 7), send_int(3, 7);
                continue;
            }
            MPI_Waitall(3, requests, statuses);
            for (int i = 0; i < 3; i++) {
                CHECK(values[i] == due[i] && statuses[i].MPI_SOURCE == 0);
                CHECK(statuses[i].MPI_TAG == (due[i] == 1 ? 8 : 7));
            }
            for (int i = 0; i < idlers; i++) MPI_Cancel(&idle[i]);
            for (int i = 0; i < idlers; i++) CHECK(was_cancelled(&idle[i]));
        }
    }
    free(idle);
}

static void protocol_messages(void) {
    int value = 0, one = 1, sum, flag;
    double receive_began = 0, send_ended = 0;
    MPI_Request wild = MPI_REQUEST_NULL;
    if (rank == 0) {
        MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &wild);
        MPI_Ssend(&one, 1, MPI_INT, 1, 0, WORLD);
        send_ended = MPI_Wtime();
    } else {
        be_late();
        receive_began = MPI_Wtime();
        MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(WORLD);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Bcast(&receive_began, 1, MPI_DOUBLE, 1, WORLD);
    MPI_Test(&wild, &flag, MPI_STATUS_IGNORE);
    CHECK(sum == 2 && (rank == 1 || (!flag && (!OUR_POLICY || send_ended > receive_began))));
    MPI_Barrier(WORLD);
    if (rank == 1) send_int(42, 0);
    MPI_Wait(&wild, MPI_STATUS_IGNORE);
    CHECK(rank == 1 || value == 42);
}

/* Sweeps the cancel across the message's arrival, a cycle at a time. */
static void cancel_race(void) {
    const int lengths[] = {4, EAGER_LIMIT + 1};
    for (int kind = 0; kind < LENGTH(lengths); kind++) {
        int length = lengths[kind], cancels = 0, steps = 150;
        for (int step = 0; step < steps; step++) {
            unsigned char *bytes = guarded(length);
            MPI_Request request;
            if (rank == 0) fill(bytes, length, step);
            else MPI_Irecv(bytes, length, MPI_BYTE, 0, 0, WORLD, &request);
            MPI_Barrier(WORLD);
            if (rank == 0) {
                MPI_Isend(bytes, length, MPI_BYTE, 1, 0, WORLD, &request);
                MPI_Wait(&request, MPI_STATUS_IGNORE);
            } else {
                nanosleep(&(struct timespec){0, step < 140 ? 4 * step : 40 * step}, NULL);
                MPI_Cancel(&request);
                if (was_cancelled(&request)) {
                    CHECK(untouched(bytes, length));
                    MPI_Recv(bytes, length, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
                    cancels++;
                }
            }
            CHECK(holds(bytes, length, step));
            release(bytes, length);
        }
        CHECK(!OUR_POLICY || rank == 0 || (cancels > 0 && cancels < steps));
    }
}

static void cancel_many(void) {
    int count = 4 * entries, *values = guarded(count * sizeof(int));
    MPI_Request *requests = malloc(count * sizeof *requests);
    for (int round = 0; round < 3 && rank == 1; round++) {
        for (int i = 0; i < count; i++)
            MPI_Irecv(&values[i], 1, MPI_INT, 0, round == 0 ? 5 : i, WORLD, &requests[i]);
        for (int i = 0; i < count; i++) MPI_Cancel(&requests[round == 2 ? count - 1 - i : i]);
        for (int i = 0; i < count; i++) CHECK(was_cancelled(&requests[i]));
    }
    release(values, 0);
    free(requests);
}

static void truncation(void) {
    enum { EXPECTED, UNEXPECTED, PROBED, WAYS };
    const int sent[] = {16, 4 * EAGER_LIMIT}, room[] = {8, EAGER_LIMIT + 1};
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < 2 * WAYS; i++) {
        int way = i / 2, length = rank == 0 ? sent[i % 2] : room[i % 2], value;
        unsigned char *bytes = guarded(length);
        MPI_Request request;
        MPI_Message message;
        MPI_Status status;
        if (rank == 1 && way == EXPECTED) MPI_Irecv(bytes, length, MPI_BYTE, 0, i, WORLD, &request);
        MPI_Barrier(WORLD);
        if (rank == 0) {
            fill(bytes, length, i);
            CHECK(MPI_Send(bytes, length, MPI_BYTE, 1, i, WORLD) == MPI_SUCCESS);
            send_int(i, 99);
        } else {
            be_late();
            if (way == UNEXPECTED) MPI_Irecv(bytes, length, MPI_BYTE, 0, i, WORLD, &request);
            if (way == PROBED) MPI_Mprobe(0, i, WORLD, &message, &status);
            if (way == PROBED) MPI_Imrecv(bytes, length, MPI_BYTE, &message, &request);
            CHECK(class_of(MPI_Wait(&request, &status)) == MPI_ERR_TRUNCATE);
            CHECK(!OUR_POLICY || (status.MPI_SOURCE == 0 && status.MPI_TAG == i && holds(bytes, length, i)));
            CHECK(MPI_Recv(&value, 1, MPI_INT, 0, 99, WORLD, &status) == MPI_SUCCESS && value == i);
        }
        release(bytes, length);
    }
}

static void zero_bytes(void) {
    int *value = guarded(sizeof(int)), counts[] = {rank, 1 - rank}, zeros[] = {0, 0}, got = -1;
    MPI_Status status;
    if (rank == 0) {
        MPI_Send(NULL, 0, MPI_INT, 1, 5, WORLD);
        send_int(66, 6);
    } else {
        MPI_Recv(value, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, &status);
        CHECK(status.MPI_TAG == 5 && count_of(&status, MPI_INT) == 0 && untouched(value, sizeof(int)));
        MPI_Recv(value, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, &status);
        CHECK(status.MPI_TAG == 6 && *value == 66);
    }
    CHECK(MPI_Allreduce(&rank, &got, 0, MPI_INT, MPI_SUM, WORLD) == MPI_SUCCESS && got == -1);
    MPI_Alltoallv(&rank, counts, zeros, MPI_INT, &got, counts, zeros, MPI_INT, WORLD);
    CHECK(got == 1 - rank);
    release(value, rank * sizeof(int));
}

static void tag_bound(void) {
    int *bound, flag, tags[34] = {0, 32767}, count = 2, value;
    MPI_Request requests[LENGTH(tags)];
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &bound, &flag);
    CHECK(flag && *bound >= 32767);
    for (long power = 1; power < *bound; power *= 2) tags[count++] = power;
    tags[count++] = *bound;
    for (int i = 0; i < count && rank == 0; i++)
        MPI_Isend(&tags[i], 1, MPI_INT, 1, tags[i], WORLD, &requests[i]);
    for (int i = count - 1; i >= 0; i--) {
        if (rank == 0) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        else MPI_Recv(&value, 1, MPI_INT, 0, tags[i], WORLD, MPI_STATUS_IGNORE);
        CHECK(rank == 0 || value == tags[i]);
    }
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (OUR_POLICY) CHECK(class_of(MPI_Send(&value, 1, MPI_INT, 1, *bound + 1, WORLD)) == MPI_ERR_TAG);
}

static void polling(void) {
    for (int way = 0; way < 4; way++) {
        int flag = 0, value = -1, index;
        MPI_Request request;
        MPI_Message message;
        if (rank == 1) {
            be_late();
            send_int(way, way);
            continue;
        }
        if (way >= 2) MPI_Irecv(&value, 1, MPI_INT, 1, way, WORLD, &request);
        while (!flag) {
            if (way == 0) MPI_Iprobe(1, way, WORLD, &flag, MPI_STATUS_IGNORE);
            if (way == 1) MPI_Improbe(1, way, WORLD, &flag, &message, MPI_STATUS_IGNORE);
            if (way == 2) MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
            if (way == 3) MPI_Testany(1, &request, &index, &flag, MPI_STATUS_IGNORE);
        }
        if (way == 0) MPI_Recv(&value, 1, MPI_INT, 1, way, WORLD, MPI_STATUS_IGNORE);
        if (way == 1) MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        CHECK(value == way);
    }
}

/* A probe waits for eager and rendezvous messages alike, and one of MPI_PROC_NULL for nothing. */
static void probes(void) {
    MPI_Message message;
    MPI_Status status;
    for (int i = 0; i < 4; i++) {
        int length = i % 2 ? EAGER_LIMIT : EAGER_LIMIT + 1, flag;
        unsigned char *bytes = guarded(length);
        if (rank == 0) {
            be_late();
            fill(bytes, length, i);
            MPI_Send(bytes, length, MPI_BYTE, 1, i, WORLD);
        } else {
            if (i < 2) MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
            MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, i < 2 ? MPI_STATUS_IGNORE : &status);
            CHECK(status.MPI_SOURCE == 0 && status.MPI_TAG == i && count_of(&status, MPI_BYTE) == length);
            MPI_Iprobe(0, i, WORLD, &flag, &status);
            MPI_Mrecv(bytes, length, MPI_BYTE, &message, &status);
            CHECK(!flag && message == MPI_MESSAGE_NULL && status.MPI_TAG == i && holds(bytes, length, i));
        }
        release(bytes, length);
    }
    MPI_Probe(MPI_PROC_NULL, 1, WORLD, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
    MPI_Mprobe(MPI_PROC_NULL, 1, WORLD, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(NULL, 0, MPI_INT, &message, &status);
    CHECK(message == MPI_MESSAGE_NULL && status.MPI_SOURCE == MPI_PROC_NULL && count_of(&status, MPI_INT) == 0);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (OUR_POLICY) CHECK(class_of(MPI_Mrecv(NULL, 0, MPI_INT, &message, &status)) == MPI_ERR_REQUEST);
}

/* A probe that has failed must not go on failing once another has seen the message. */
static void probes_agree(void) {
    static char bytes[EAGER_LIMIT];
    for (int delay = 0; delay < 2000; delay += 100) {
        int flag = 0;
        if (rank == 1) MPI_Iprobe(0, 5, WORLD, &flag, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
        if (rank == 0) {
            MPI_Send(bytes, EAGER_LIMIT, MPI_BYTE, 1, 5, WORLD);
        } else {
            nanosleep(&(struct timespec){0, delay}, NULL);
            MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
            MPI_Iprobe(0, 5, WORLD, &flag, MPI_STATUS_IGNORE);
            CHECK(flag);
            MPI_Recv(bytes, EAGER_LIMIT, MPI_BYTE, 0, 5, WORLD, MPI_STATUS_IGNORE);
        }
    }
}

/* Rank 0's receives need spilled messages, and its send is behind them when it goes to compute. */
static void send_behind_question(void) {
    int count = 4 * entries, values[3];
    MPI_Request requests[3];
    for (int i = 0; i <= count && rank == 1; i++) send_int(i, i);
    if (rank == 0) MPI_Recv(values, 1, MPI_INT, 1, count, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    if (rank == 1) {
        MPI_Recv(values, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(MPI_Wtime() - start < 100e-6);
        return;
    }
    for (int i = 0; i < 3; i++) MPI_Irecv(&values[i], 1, MPI_INT, 1, i, WORLD, &requests[i]);
    send_int(0, 0);
    be_late();
    for (int i = 0; i < count; i++) {
        if (i < 3) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        else MPI_Recv(values, 1, MPI_INT, 1, i, WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv) {
    const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"wildcard_order", wildcard_order}, {"protocol_messages", protocol_messages},
        {"cancel_race", cancel_race},       {"cancel_many", cancel_many},
        {"truncation", truncation},
        {"zero_bytes", zero_bytes},         {"tag_bound", tag_bound},
        {"polling", polling},               {"probes", probes},
        {"probes_agree", probes_agree},     {"send_behind_question", send_behind_question},
    };
    start();
    CHECK(argc == 3 && size == 2);
    entries = atoi(argv[2]);
    int found = 0;
    while (found < LENGTH(cases) && strcmp(cases[found].name, argv[1]) != 0) found++;
    CHECK(found < LENGTH(cases));
    if (found < LENGTH(cases)) cases[found].run();
    return finish();
}
