/* MPI and a user endpoint share a card's code and state. Each of two ranks loads the first argument,
 * both_handlers.handler.c, through both, while the built-in handler moves a strided message. */

#include "check.h"
#include <matchwire.h>
#include <matchwire_mpi.h>

#define TRY(call) CHECK((call) == 0)

enum { WORDS = 5000, BYTES = 4 * WORDS, KEY = 7 };

static matchwire_endpoint *endpoint;

static int load(const char *file, matchwire_handler **handler) {
    return matchwire_load(endpoint, file, 0, BYTES, (uint32_t[]){1}, 1, handler);
}

static void exchange(matchwire_handler *own, MPIX_Handler of_mpi, const unsigned *segment) {
    static unsigned words[WORDS], handled[WORDS], scattered[2 * WORDS];
    matchwire_place slot = {.peer = {(uint16_t)(1 - rank), 0}, .key = KEY};
    MPI_Request requests[2];
    MPI_Datatype type;
    unsigned total;
    for (int i = 0; i < WORDS; i++) words[i] = i;
    MPI_Type_vector(WORDS / 250, 250, 500, MPI_UNSIGNED, &type);
    MPI_Type_commit(&type);
    TRY(matchwire_attach_slot(endpoint, own, 0, BYTES, KEY));
    TRY(MPIX_Irecv_handled(handled, WORDS, MPI_UNSIGNED, 1 - rank, 0, WORLD, of_mpi,
                           (uint32_t[]){2}, 4, &requests[0]));
    MPI_Irecv(scattered, 1, type, 1 - rank, 1, WORLD, &requests[1]);
    MPI_Barrier(WORLD);
    TRY(matchwire_write(endpoint, &slot, words, BYTES, NULL));
    for (int tag = 0; tag < 2; tag++) MPI_Send(words, WORDS, MPI_UNSIGNED, 1 - rank, tag, WORLD);
    TRY(MPI_Waitall(2, requests, (MPI_Status[2]){0}));
    TRY(matchwire_flush(endpoint));
    MPI_Barrier(WORLD);
    TRY(matchwire_get_variable(own, "total", 0, &total, sizeof total));
    CHECK(total == BYTES);
    for (unsigned i = 0; i < WORDS; i++)
        CHECK(segment[i] == i + 1 && handled[i] == i + 2 && scattered[i / 250 * 250 + i] == i);
}

int main(int argc, char **argv) {
    matchwire_handler *own, *other;
    MPIX_Handler of_mpi, spare;
    void *segment;
    start();
    CHECK(argc == 2 && size == 2);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    TRY(matchwire_attach(&rank, &size));
    TRY(matchwire_open(0, 2 * BYTES, &endpoint, &segment));
    TRY(matchwire_connect(endpoint, (matchwire_peer){(uint16_t)(1 - rank), 0}));
    CHECK(load("absent.elf", &own) && strstr(matchwire_error(), "absent.elf: No such file"));
    CHECK(load("/dev/null", &own) && strstr(matchwire_error(), "/dev/null: that is no"));

    /* A rank has room for two, and either library can have what the other has freed. */
    TRY(load(argv[1], &other));
    TRY(load(argv[1], &own));
    CHECK(class_of(MPIX_Handler_load(argv[1], &spare)) == MPI_ERR_NO_MEM);
    TRY(matchwire_unload(other));
    TRY(MPIX_Handler_load(argv[1], &of_mpi));
    CHECK(load(argv[1], &other) && strstr(matchwire_error(), "a handler's state"));
    exchange(own, of_mpi, segment);

    MPI_Finalize();
    CHECK(matchwire_flush_handler(own) && strstr(matchwire_error(), "before MPI_Finalize"));
    if (rank == 0) puts("ok");
    return 0;
}
