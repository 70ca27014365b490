/* Endpoints beside MPI, their memory, and the ways in which a program ends. Two nodes. */

#include "check.h"
#include <matchwire.h>

#define OK(call) CHECK((call) == 0)

enum { KEY = 5 };

static matchwire_endpoint *endpoint;
static matchwire_peer other;
static uint64_t *word;

static void open_endpoint(size_t bytes) {
    OK(matchwire_open(0, bytes, &endpoint, (void **)&word));
    OK(matchwire_connect(endpoint, other));
}

/* Node 1 sends more than MPI lets it without the receiver's help, which waits on its endpoint. */
static void mpi_goes_on(void) {
    enum { MESSAGES = 600 };
    static int got[MESSAGES];
    static MPI_Request requests[MESSAGES];
    matchwire_place flag = {.peer = other, .key = KEY, .queue = 1};
    matchwire_arrival arrival;
    open_endpoint(8);
    OK(matchwire_expose(endpoint, 0, 0, 8, KEY, MATCHWIRE_WRITABLE));
    OK(matchwire_open_queue(endpoint, 1, 4, 1));
    for (uint64_t way = 0; way < 4; way++) {
        uint64_t next = way + 1;
        for (int i = 0; rank == 0 && i < MESSAGES; i++)
            MPI_Irecv(&got[i], 1, MPI_INT, 1, 0, WORLD, &requests[i]);
        OK(matchwire_barrier());
        if (rank == 1) {
            for (int i = 0; i < MESSAGES; i++) MPI_Send(&i, 1, MPI_INT, 0, 0, WORLD);
            OK(matchwire_write(endpoint, &flag, &next, 8, NULL));
            continue;
        }
        if (way == 3) OK(matchwire_await_change(endpoint, word, way));
        do OK(matchwire_receive(endpoint, 1, way % 3, &arrival));
        while (arrival.kind == MATCHWIRE_NOTHING);
        for (int i = 0; i < MESSAGES; i++) {
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
            CHECK(got[i] == i);
        }
    }
    OK(matchwire_barrier());
    OK(matchwire_close(endpoint));
}

/* Node 0 aggregates a write while it waits on its endpoint for word that the write is over. */
static void files_go_on(void) {
    MPI_File file;
    MPI_Request request;
    matchwire_place flag = {.peer = other, .key = KEY};
    uint64_t one = 1;
    open_endpoint(8);
    OK(matchwire_expose(endpoint, 0, 0, 8, KEY, MATCHWIRE_WRITABLE));
    OK(MPI_File_open(WORLD, "/dev/null", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    OK(MPI_File_iwrite_at_all(file, 4 * rank, &rank, 1, MPI_INT, &request));
    if (rank == 0) OK(matchwire_await_change(endpoint, word, 0));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    if (rank == 1) OK(matchwire_write(endpoint, &flag, &one, 8, NULL));
    OK(MPI_File_close(&file));
    OK(matchwire_close(endpoint));
}

static long resident_pages(void) {
    long all, resident = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(fscanf(file, "%ld %ld", &all, &resident) == 2);
    fclose(file);
    return resident;
}

/* In the simulator's arena and beyond it. */
static void memory_goes_back(void) {
    const size_t sizes[] = {100, 3 << 20, 70 << 20};
    long before = resident_pages();
    const uint64_t *first[3] = {NULL};
    for (int round = 0; round < 30; round++) {
        size_t bytes = sizes[round % 3], used = bytes < 3 << 20 ? bytes : 3 << 20;
        open_endpoint(bytes);
        if (round < 3) first[round] = word;
        CHECK(round % 3 == 2 || word == first[round % 3]);
        CHECK(word[0] == 0 && word[used / 16] == 0 && word[used / 8 - 1] == 0);
        memset(word, 1, used);
        OK(matchwire_close(endpoint));
    }
    CHECK((resident_pages() - before) * sysconf(_SC_PAGESIZE) < 2 << 20);

    CHECK(matchwire_flush(NULL) == MATCHWIRE_FAILED);
    const char *text = matchwire_error();
    CHECK(matchwire_open(9, 0, &endpoint, NULL) == MATCHWIRE_FAILED);
    CHECK(strstr(matchwire_error(), "is 9") && strstr(text, "null"));
}

/* Node 0 closes and opens again while node 1's long read and write are under way. */
static void closing_waits_for_the_card(void) {
    enum { BYTES = 60000 };
    matchwire_place place = {.peer = other, .key = KEY};
    matchwire_ticket *read, *written;
    open_endpoint(2 * BYTES);
    unsigned char *bytes = (unsigned char *)word;
    fill(bytes, BYTES, rank);
    OK(matchwire_expose(endpoint, 0, 0, BYTES, KEY, MATCHWIRE_READABLE | MATCHWIRE_WRITABLE));
    OK(matchwire_barrier());
    if (rank == 0) {
        usleep(20);
        OK(matchwire_close(endpoint));
        open_endpoint(2 * BYTES);
    } else {
        OK(matchwire_read(endpoint, &place, bytes + BYTES, BYTES, &read));
        OK(matchwire_write(endpoint, &place, bytes, BYTES, &written));
        OK(matchwire_wait(endpoint, read, NULL));
        CHECK(holds(bytes + BYTES, BYTES, 0) && matchwire_wait(endpoint, written, NULL) != 0);
    }
    OK(matchwire_barrier());
    for (int i = 0; rank == 0 && i < BYTES / 8; i++) CHECK(word[i] == 0);
    OK(matchwire_close(endpoint));
}

static void idle_atomics_need_no_right_to_write(void) {
    static const uint64_t constant[8] __attribute__((aligned(64))) = {7};
    const int updates[] = {MATCHWIRE_ADD, MATCHWIRE_MAX, MATCHWIRE_OR, MATCHWIRE_COMPARE_SWAP};
    matchwire_place place = {.peer = other, .key = KEY};
    open_endpoint(MATCHWIRE_ADDRESS_SPACE);
    OK(matchwire_expose(endpoint, 0, (size_t)constant, 8, KEY, 3));
    OK(matchwire_barrier());
    for (int i = 0; i < LENGTH(updates); i++) {
        matchwire_ticket *ticket;
        uint64_t old = 0;
        OK(matchwire_atomic(endpoint, &place, updates[i], MATCHWIRE_U64, 0, 1, &ticket));
        CHECK(matchwire_wait(endpoint, ticket, &old) == 0 && old == 7);
    }
    OK(matchwire_barrier());
    OK(matchwire_close(endpoint));
}

/* Node 1 sends to a queue that is not open, and never asks what became of that. */
static void lose_a_message(const char *ending) {
    matchwire_ticket *ticket;
    open_endpoint(0);
    OK(matchwire_barrier());
    if (rank == 1)
        OK(matchwire_enqueue(endpoint, other, 1, 0, NULL, 0, strcmp(ending, "ticket") ? NULL : &ticket));
    if (!strcmp(ending, "close") || !strcmp(ending, "ticket"))
        CHECK((matchwire_close(endpoint) != 0) == rank);
    if (!strcmp(ending, "exit") && rank == 1) exit(0);
    if (!strcmp(ending, "finalize")) exit(finish());
}

int main(int argc, char **argv) {
    start();
    OK(matchwire_attach(&rank, &size));
    other.node = 1 - rank;
    if (argc > 1) {
        lose_a_message(argv[1]);
    } else {
        mpi_goes_on();
        files_go_on();
        memory_goes_back();
        closing_waits_for_the_card();
        idle_atomics_need_no_right_to_write();
    }
    OK(matchwire_detach());
    return finish();
}
