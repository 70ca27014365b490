/* Every call of matchwire.h, between two nodes. With "with-mpi", MPI messages go alongside. */

#include "check.h"
#include <matchwire.h>

#define OK(call) CHECK((call) == 0)

enum { KEY = 77, BYTES = 5000, LANDING = 8192, BUFFER = 16384, WORD = 20480, SEGMENT = WORD + 8 };

static matchwire_endpoint *endpoint;
static matchwire_peer other;
static unsigned char *segment;

static void remote_memory(void) {
    matchwire_place place = {.peer = other, .key = KEY, .offset = LANDING, .queue = 1, .tag = 5};
    matchwire_arrival arrival;
    matchwire_ticket *ticket;
    uint64_t old;
    OK(matchwire_write(endpoint, &place, segment, BYTES, NULL));
    OK(matchwire_receive(endpoint, 1, MATCHWIRE_SPIN, &arrival));
    CHECK(arrival.kind == MATCHWIRE_WRITTEN && arrival.from.node == other.node);
    CHECK(arrival.offset == LANDING && arrival.bytes == BYTES && arrival.value == 5);
    CHECK(holds(segment + LANDING, BYTES, other.node));

    place = (matchwire_place){.peer = other, .key = KEY};
    OK(matchwire_read(endpoint, &place, segment + LANDING + BYTES, 100, &ticket));
    OK(matchwire_wait(endpoint, ticket, NULL));
    CHECK(holds(segment + LANDING + BYTES, 100, other.node));

    place.addressing = MATCHWIRE_RELATIVE;
    place.reg = 2;
    for (uint64_t round = 0; round < 2; round++) {
        OK(matchwire_atomic(endpoint, &place, MATCHWIRE_ADD, MATCHWIRE_U64, 21, 0, &ticket));
        OK(matchwire_wait(endpoint, ticket, &old));
        CHECK(old == 21 * round);
    }
    const uint64_t *word = (const uint64_t *)(segment + WORD);
    OK(matchwire_await_change(endpoint, word, 0));
    OK(matchwire_await_change(endpoint, word, 21));
    CHECK(*word == 42);
}

static void take_messages(matchwire_endpoint *interrupted, void *count) {
    matchwire_arrival arrival;
    while (!matchwire_receive(interrupted, 2, MATCHWIRE_POLL, &arrival) && arrival.kind)
        ++*(int *)count;
}

static void messages(void) {
    matchwire_arrival arrival;
    OK(matchwire_enqueue(endpoint, other, 2, 9, "short", 6, NULL));
    OK(matchwire_enqueue(endpoint, other, 2, 10, segment, MATCHWIRE_MESSAGE_BYTES, NULL));
    OK(matchwire_receive(endpoint, 2, MATCHWIRE_BLOCK, &arrival));
    CHECK(arrival.kind == MATCHWIRE_ENQUEUED && arrival.value == 9);
    CHECK(!strcmp((const char *)arrival.short_message, "short"));
    OK(matchwire_receive(endpoint, 2, MATCHWIRE_BLOCK, &arrival));
    CHECK(arrival.offset == BUFFER && holds(segment + BUFFER, MATCHWIRE_MESSAGE_BYTES, other.node));

    int count = 0;
    OK(matchwire_moderate(endpoint, 3, 50000));
    OK(matchwire_barrier());
    for (int i = 0; i < 3; i++) OK(matchwire_enqueue(endpoint, other, 2, i, NULL, 0, NULL));
    OK(matchwire_compute(endpoint, 10000, take_messages, &count));
    CHECK(count == 3);
}

static void mistakes(void) {
    matchwire_place place = {.peer = other, .key = KEY + 1};
    matchwire_counts counts;
    OK(matchwire_write(endpoint, &place, "x", 1, NULL));
    CHECK(matchwire_flush(endpoint) == MATCHWIRE_WRONG_KEY && strstr(matchwire_error(), "key"));
    CHECK(matchwire_write(NULL, &place, "x", 1, NULL) == MATCHWIRE_FAILED);
    CHECK(matchwire_write(endpoint, NULL, "x", 1, NULL) == MATCHWIRE_FAILED);
    CHECK(matchwire_atomic(endpoint, &place, 99, MATCHWIRE_U64, 0, 0, NULL) == MATCHWIRE_FAILED);
    CHECK(matchwire_read(endpoint, &place, &counts, 1, NULL) != 0);
    OK(matchwire_barrier());
    OK(matchwire_count(endpoint, &counts));
    CHECK(counts.faults == 1 && counts.refused == 1);
    OK(matchwire_disconnect(endpoint, other));
    OK(matchwire_enqueue(endpoint, other, 2, 0, NULL, 0, NULL));
    CHECK(matchwire_flush(endpoint) == MATCHWIRE_CLOSED_CHANNEL);
}

/* U-Net's direct access: the card reaches ordinary variables. */
static void whole_address_space(void) {
    static unsigned char from[BYTES], to[BYTES];
    matchwire_endpoint *direct;
    matchwire_counts counts;
    matchwire_place place = {.peer = {other.node, 1}, .key = KEY};
    fill(from, BYTES, rank);
    OK(matchwire_open(1, MATCHWIRE_ADDRESS_SPACE, &direct, NULL));
    OK(matchwire_connect(direct, place.peer));
    OK(matchwire_expose(direct, 0, (size_t)to, BYTES, KEY, MATCHWIRE_WRITABLE));
    OK(matchwire_barrier());
    OK(matchwire_write(direct, &place, from, BYTES, NULL));
    OK(matchwire_flush(direct));
    OK(matchwire_barrier());
    OK(matchwire_count(direct, &counts));
    CHECK(holds(to, BYTES, other.node) && counts.copied_bytes + counts.inline_bytes == 0);
    OK(matchwire_close(direct));
}

int main(int argc, char **argv) {
    static unsigned char sent[100000], received[100000];
    int with_mpi = argc > 1 && !strcmp(argv[1], "with-mpi");
    MPI_Request requests[2];
    void *memory;
    if (with_mpi) start();
    OK(matchwire_attach(&rank, &size));
    other.node = 1 - rank;
    OK(matchwire_open(0, SEGMENT, &endpoint, &memory));
    segment = memory;
    fill(segment, BYTES, rank);
    OK(matchwire_connect(endpoint, other));
    OK(matchwire_expose(endpoint, 0, 0, SEGMENT, KEY, MATCHWIRE_READABLE | MATCHWIRE_WRITABLE));
    OK(matchwire_set_register(endpoint, 0, 2, WORD));
    OK(matchwire_open_queue(endpoint, 1, 10, 0));
    OK(matchwire_open_queue(endpoint, 2, 10, 1));
    OK(matchwire_give_buffer(endpoint, BUFFER, NULL));
    OK(matchwire_flush(endpoint));
    OK(matchwire_barrier());

    if (with_mpi) {
        fill(sent, sizeof sent, rank);
        MPI_Irecv(received, sizeof received, MPI_BYTE, other.node, 0, WORLD, &requests[0]);
        MPI_Isend(sent, sizeof sent, MPI_BYTE, other.node, 0, WORLD, &requests[1]);
    }
    remote_memory();
    messages();
    if (with_mpi) {
        MPI_Status statuses[2];
        MPI_Waitall(2, requests, statuses);
        CHECK(holds(received, sizeof received, other.node));
    }
    whole_address_space();
    mistakes();

    OK(matchwire_close(endpoint));
    OK(matchwire_detach());
    if (with_mpi) MPI_Finalize();
    if (rank == 0) puts("ok");
    return 0;
}
