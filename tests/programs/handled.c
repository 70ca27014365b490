/* Receives with the handler of handled.handler.c, whose file is the first argument. Rank 0 sends and the
 * last receives. */

#include "check.h"
#include <matchwire_mpi.h>

enum { ADD, OVERRUN, WILD, LOOP, PRINT };
enum { WORDS = 3000, FACTOR = 3 };

static MPIX_Handler handler;
static int last;

static unsigned *words_of(int count, int seed) {
    unsigned *words = guarded(4 * count);
    for (int i = 0; i < count; i++) words[i] = 2654435761u * (i + seed);
    return words;
}

static void send(int count, int tag, int is_synchronous) {
    unsigned *words = words_of(count, tag);
    (is_synchronous ? MPI_Ssend : MPI_Send)(words, count, MPI_UNSIGNED, last, tag, WORLD);
    release(words, 4 * count);
}

static unsigned *post(int count, int tag, unsigned task, MPI_Request *request) {
    unsigned *words = words_of(count, 0), arguments[] = {task, FACTOR};
    CHECK(!MPIX_Irecv_handled(words, count, MPI_UNSIGNED, MPI_ANY_SOURCE, tag, WORLD, handler,
                              arguments, sizeof arguments, request));
    return words;
}

/* Each word of the message must have been added just once. */
static void expect(unsigned *words, int count, int added, int tag) {
    for (int i = 0; i < count; i++)
        CHECK(words[i] == 2654435761u * (i + (i < added ? FACTOR * (i + tag) : 0)));
    release(words, 4 * count);
}

static void transfer(int sender, int count, int late, int is_synchronous) {
    MPI_Request request;
    MPI_Status status;
    MPI_Barrier(WORLD);
    if (rank == late) be_late();
    if (rank == sender) send(count, 1, is_synchronous);
    if (rank != last) return;
    unsigned *words = post(WORDS, 1, ADD, &request);
    CHECK(class_of(MPI_Wait(&request, &status)) == (count > WORDS ? MPI_ERR_TRUNCATE : 0));
    CHECK(status.MPI_SOURCE == sender);
    CHECK(count > WORDS || count_of(&status, MPI_UNSIGNED) == count);
    expect(words, WORDS, count, 1);
}

/* More than there are attachments, and the youngest is wanted first. */
static void many(void) {
    enum { COUNT = 14 };
    MPI_Request requests[COUNT];
    unsigned *words[COUNT];
    for (int i = 0; i < COUNT && rank == last; i++) words[i] = post(1200, 10 + i, ADD, &requests[i]);
    MPI_Barrier(WORLD);
    for (int i = COUNT - 1; i >= 0; i--) {
        if (rank == 0) send(i % 2 ? 1200 : 20, 10 + i, 0);
        if (rank == last) CHECK(!MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
        if (rank == last) expect(words[i], 1200, i % 2 ? 1200 : 20, 10 + i);
        if (i >= COUNT - 2) MPI_Barrier(WORLD);
    }
}

static void failure(unsigned task, int count, const char *cause) {
    MPI_Request request;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    if (rank == 0) send(count, 2, 0);
    if (rank != last) return;
    unsigned *words = post(count, 2, task, &request);
    int code = MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Error_string(code, text, &length);
    CHECK(class_of(code) == MPI_ERR_OTHER);
    CHECK(strstr(text, "instruction at 0x") && strstr(text, cause));
    expect(words, count, 0, 0);
}

static void mistakes(const char *path) {
    MPIX_Handler other, copy;
    MPI_Request request;
    MPI_Status status;
    int is_cancelled;
    char bytes[64];
    CHECK(class_of(MPIX_Handler_load("/dev/null", &other)) == MPI_ERR_ARG);
    CHECK(class_of(MPIX_Irecv_handled(bytes, 2, MPI_DOUBLE_INT, 0, 3, WORLD, handler, NULL, 0,
                                      &request)) == MPI_ERR_TYPE);
    CHECK(class_of(MPIX_Irecv_handled(bytes, 1, MPI_BYTE, 0, 3, WORLD, handler, bytes, 33,
                                      &request)) == MPI_ERR_ARG);
    /* More than the card would hold, if a freed one kept its room. */
    for (int i = 0; i < 40; i++) {
        CHECK(!MPIX_Handler_load(path, &other));
        copy = other;
        CHECK(!MPIX_Handler_free(&other) && other == MPIX_HANDLER_NULL);
    }
    CHECK(class_of(MPIX_Handler_free(&copy)) == MPI_ERR_ARG);

    unsigned *words = post(WORDS, 3, ADD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    CHECK(is_cancelled);
    expect(words, WORDS, 0, 0);
}

/* A pending receive keeps its handler. */
static void print_after_free(void) {
    MPI_Request request;
    unsigned *words = rank == last ? post(5, 4, PRINT, &request) : NULL;
    if (rank == last) MPIX_Handler_free(&handler);
    MPI_Barrier(WORLD);
    if (rank == 0) send(5, 4, 0);
    if (rank == last) CHECK(!MPI_Wait(&request, MPI_STATUS_IGNORE));
    if (rank == last) expect(words, 5, 0, 0);
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv) {
    const int counts[] = {0, 1, 700, WORDS - 1, WORDS + 1};
    start();
    last = size - 1;
    CHECK(argc == 2);
    if (rank == last) MPIX_Handler_load(argv[1], &handler);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < LENGTH(counts); i++) {
        transfer(0, counts[i], 0, 0);
        transfer(0, counts[i], last, 0);
        transfer(last - 1, counts[i], last - 1, 1);
    }
    failure(OVERRUN, WORDS, "outside the handler's region");
    failure(WILD, 10, "0x44, which is misaligned or not its memory");
    failure(LOOP, WORDS, "more than a job may execute");
    if (rank == last) mistakes(argv[1]);
    many();
    print_after_free();
    return finish();
}
