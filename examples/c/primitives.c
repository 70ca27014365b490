/* The four primitives: each node draws a row of node 0's table, fills it, and says so.
 *
 *     matchwire cc -o primitives examples/c/primitives.c
 *     matchwire run -n 4 ./primitives
 */
#include "example.h"
#include <matchwire.h>

enum { KEY = 1234, QUEUE = 1, WORD = sizeof(uint64_t) };

int main(void)
{
    int rank, size;
    matchwire_endpoint *endpoint;
    void *segment;
    TRY(matchwire_attach(&rank, &size));
    /* A counter, a row for each node, and a word to read into. */
    TRY(matchwire_open(0, (size + 2) * WORD, &endpoint, &segment));
    uint64_t *words = segment, *copy = &words[size + 1];
    for (int node = 0; node < size; node++)
        TRY(matchwire_connect(endpoint, (matchwire_peer){node, 0}));
    TRY(matchwire_expose(endpoint, 0, 0, (size + 1) * WORD, KEY,
                         MATCHWIRE_READABLE | MATCHWIRE_WRITABLE));
    TRY(matchwire_open_queue(endpoint, QUEUE, size, 0));
    TRY(matchwire_barrier());

    matchwire_place place = {.peer = {0, 0}, .key = KEY};
    matchwire_ticket *ticket;
    uint64_t row, value = 100 + rank;
    TRY(matchwire_atomic(endpoint, &place, MATCHWIRE_ADD, MATCHWIRE_U64, 1, 0, &ticket));
    TRY(matchwire_wait(endpoint, ticket, &row));

    /* The read and the message keep their places behind the write. */
    place.offset = (1 + row) * WORD;
    TRY(matchwire_write(endpoint, &place, &value, WORD, NULL));
    TRY(matchwire_read(endpoint, &place, copy, WORD, NULL));
    TRY(matchwire_enqueue(endpoint, place.peer, QUEUE, row, NULL, 0, NULL));
    TRY(matchwire_flush(endpoint));
    EXPECT(*copy == value);

    for (int count = 0; rank == 0 && count < size; count++) {
        matchwire_arrival arrival;
        TRY(matchwire_receive(endpoint, QUEUE, MATCHWIRE_SPIN, &arrival));
        EXPECT(words[1 + arrival.value] == 100u + arrival.from.node);
    }
    TRY(matchwire_barrier());
    TRY(matchwire_close(endpoint));
    TRY(matchwire_detach());
    if (rank == 0)
        puts("ok");
    return 0;
}
