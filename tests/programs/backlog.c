/* Usage: backlog SCENARIO...
 * Work piles up for ranks that are outside MPI, and must all be there when they are back.
 * At least three ranks. */

#include "check.h"

enum { SLEEP_US = 30000, MANY = 24000, FEW = 40 };

static MPI_Request requests[MANY];
static int values[MANY];

/* Far more sends are pending than a completion queue starts with room for, and they complete while
 * their sender is away. */
static void pending(void) {
    for (int i = 0; rank == 1 && i < MANY; i++) {
        values[i] = i;
        MPI_Issend(&values[i], 1, MPI_INT, i % 2 * 2, 0, WORLD, &requests[i]);
    }
    if (rank == 1) {
        usleep(SLEEP_US);
        MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
    }
    if (rank == 0) usleep(SLEEP_US / 2);
    for (int i = rank / 2; (rank == 0 || rank == 2) && i < MANY; i += 2) {
        MPI_Recv(values, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(values[0] == i);
    }
}

/* Sends are cancelled at every stage. Each either arrives, in order, or says that it never will. */
static void cancelled(void) {
    enum { SENDS = 6000, END = 1 };
    int arrivals = 0, sum = 0, told[2];
    if (rank == 1) {
        for (int i = 0; i < SENDS; i++) {
            values[i] = i;
            MPI_Issend(&values[i], 1, MPI_INT, 0, 0, WORLD, &requests[i]);
        }
        for (int i = 0; i < SENDS; i += 7) MPI_Cancel(&requests[i]);
        for (int i = 0, is_cancelled; i < SENDS; i++) {
            MPI_Status status;
            MPI_Wait(&requests[i], &status);
            MPI_Test_cancelled(&status, &is_cancelled);
            CHECK(!is_cancelled || i % 7 == 0);
            if (!is_cancelled) arrivals++, sum += i;
        }
        MPI_Send((int[]){arrivals, sum}, 2, MPI_INT, 0, END, WORLD);
    } else if (rank == 0) {
        usleep(SLEEP_US);
        for (int last = -1;; arrivals++, sum += told[0], last = told[0]) {
            MPI_Status status;
            MPI_Recv(told, 2, MPI_INT, 1, MPI_ANY_TAG, WORLD, &status);
            if (status.MPI_TAG == END) break;
            CHECK(told[0] > last);
        }
        CHECK(told[0] == arrivals && told[1] == sum);
    }
}

/* Arrivals search spilled receives while their owner is away. It comes back to probe and cancel. */
static void parked(void) {
    int far = size - 1;
    if (rank == 0)
        for (int tag = FEW - 1; tag >= 0; tag--)
            MPI_Irecv(&values[tag], 1, MPI_INT, far, tag, WORLD, &requests[tag]);
    MPI_Barrier(WORLD);
    for (int tag = 0; rank == far && tag < 2 * FEW; tag += 2) MPI_Send(&tag, 1, MPI_INT, 0, tag, WORLD);
    if (rank != 0) return;
    usleep(SLEEP_US);
    MPI_Status status;
    for (int tag = 0, is_cancelled; tag < FEW; tag++) {
        MPI_Cancel(&requests[tag]);
        MPI_Wait(&requests[tag], &status);
        MPI_Test_cancelled(&status, &is_cancelled);
        CHECK(tag % 2 ? is_cancelled : !is_cancelled && values[tag] == tag);
    }
    for (int tag = FEW; tag < 2 * FEW; tag += 2) {
        MPI_Message message;
        MPI_Probe(far, MPI_ANY_TAG, WORLD, &status);
        CHECK(status.MPI_TAG == tag);
        MPI_Mprobe(MPI_ANY_SOURCE, tag, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(values, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        CHECK(values[0] == tag);
    }
}

/* The steps of a nonblocking collective meet spilled entries while each rank in turn is away. */
static void scheduled(void) {
    enum { WORDS = 2000 };
    static int sums[WORDS];
    for (int away = 0; away < size; away++) {
        for (int tag = 0; tag < FEW; tag++)
            MPI_Irecv(&values[tag], 1, MPI_INT, (rank + 1) % size, tag, WORLD, &requests[tag]);
        int words = away % 2 ? WORDS : 3;
        for (int i = 0; i < words; i++) sums[i] = i + rank;
        if (rank != away) be_late();
        MPI_Iallreduce(MPI_IN_PLACE, sums, words, MPI_INT, MPI_SUM, WORLD, &requests[FEW]);
        if (rank == away) usleep(SLEEP_US / 10);
        for (int tag = FEW - 1; tag >= 0; tag--)
            MPI_Send(&tag, 1, MPI_INT, (rank + size - 1) % size, tag, WORLD);
        MPI_Waitall(FEW + 1, requests, MPI_STATUSES_IGNORE);
        for (int tag = 0; tag < FEW; tag++) CHECK(values[tag] == tag);
        for (int i = 0; i < words; i++) CHECK(sums[i] == size * i + size * (size - 1) / 2);
    }
}

/* Flood follows flood, and one message of each stays behind in the buffer where it landed. */
static void repeated(void) {
    enum { FLOODS = 6, MESSAGES = 150, BYTES = 4000, KEPT = MESSAGES / 2 };
    static unsigned char buffers[MESSAGES][BYTES];
    for (int flood = 0; flood < FLOODS; flood++) {
        for (int i = 0; rank != 0 && i < MESSAGES; i++) {
            fill(buffers[i], BYTES, rank + flood + i);
            if (i == KEPT) MPI_Send(buffers[i], 100, MPI_BYTE, 0, 1 + flood, WORLD);
            MPI_Isend(buffers[i], BYTES, MPI_BYTE, 0, 0, WORLD, &requests[i]);
        }
        if (rank != 0) MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
        if (rank == 0) usleep(SLEEP_US / 10);
        for (int i = 0; rank == 0 && i < MESSAGES * (size - 1); i++) {
            int from = 1 + i / MESSAGES;
            MPI_Recv(buffers, BYTES, MPI_BYTE, from, 0, WORLD, MPI_STATUS_IGNORE);
            CHECK(holds(buffers[0], BYTES, from + flood + i % MESSAGES));
        }
        MPI_Barrier(WORLD);
    }
    for (int i = 0; rank == 0 && i < FLOODS * (size - 1); i++) {
        int from = 1 + i / FLOODS, flood = i % FLOODS;
        MPI_Recv(buffers, 100, MPI_BYTE, from, 1 + flood, WORLD, MPI_STATUS_IGNORE);
        CHECK(holds(buffers[0], 100, from + flood + KEPT));
    }
}

/* A neighbourhood collective has more messages for a sleeper than a card can count, or hold. */
static void edges(void) {
    enum { EDGES = 18000 };
    static int peers[2 * EDGES], arrived[2 * EDGES];
    int in = rank == 0 ? 2 * EDGES : 0, out = rank == 1 || rank == 2 ? EDGES : 0;
    for (int i = 0; i < in; i++) peers[i] = 1 + i / EDGES;
    for (int i = 0; i < out; i++) values[i] = rank * EDGES + i;
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(WORLD, in, peers, MPI_UNWEIGHTED, out, peers, MPI_UNWEIGHTED,
                                   MPI_INFO_NULL, 0, &graph);
    if (rank == 0) usleep(SLEEP_US);
    MPI_Ineighbor_alltoall(values, 1, MPI_INT, arrived, 1, MPI_INT, graph, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    for (int i = 0; i < in; i++) CHECK(arrived[i] == EDGES + i);
}

/* Here the senders are away, after a burst from all of them at once. Their receiver is not. */
static void incast(void) {
    enum { BURST = 130 };
    int expected = rank == 0 ? BURST * (size - 1) : 0;
    CHECK(expected <= MANY);
    for (int i = 0; i < expected; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, 1 + i / BURST, 0, WORLD, &requests[i]);
    MPI_Barrier(WORLD);
    double started = MPI_Wtime();
    for (int i = 0; rank != 0 && i < BURST; i++)
        MPI_Isend(&rank, 1, MPI_INT, 0, 0, WORLD, &requests[i]);
    if (rank != 0) usleep(SLEEP_US);
    MPI_Waitall(rank == 0 ? expected : BURST, requests, MPI_STATUSES_IGNORE);
    CHECK(rank != 0 || MPI_Wtime() - started < SLEEP_US * 1e-6);
}

/* Everyone takes a long unexpected queue in order, at the same time. */
static void drained(void) {
    enum { MESSAGES = 3000 };
    for (int tag = 0; tag < MESSAGES; tag++)
        MPI_Send(&tag, 1, MPI_INT, (rank + size / 2) % size, tag, WORLD);
    MPI_Barrier(WORLD);
    for (int tag = 0; tag < MESSAGES; tag++) {
        MPI_Recv(values, 1, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, MPI_STATUS_IGNORE);
        CHECK(values[0] == tag);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"pending", pending},
                     {"cancelled", cancelled},
                     {"parked", parked},
                     {"scheduled", scheduled},
                     {"repeated", repeated},
                     {"edges", edges},
                     {"incast", incast},
                     {"drained", drained}};
    start();
    CHECK(argc > 1 && size >= 3);
    for (int argument = 1; argument < argc; argument++) {
        int index = 0;
        while (strcmp(argv[argument], scenarios[index].name)) CHECK(++index < LENGTH(scenarios));
        scenarios[index].run();
        MPI_Barrier(WORLD);
    }
    return finish();
}
