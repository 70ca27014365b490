/* Active Messages: each node stores numbers at the next, whose handler replies with their sum.
 *
 *     matchwire cc -o active_messages examples/c/active_messages.c
 *     matchwire run -n 4 ./active_messages
 */
#include "example.h"
#include <matchwire_active.h>

enum { COUNT = 1000 };

static uint32_t add_up, note_sum;

static void on_numbers(matchwire_active *port, const matchwire_active_message *message, void *state)
{
    const uint64_t *numbers = message->segment;
    matchwire_active_call reply = {note_sum, {0}};
    for (uint64_t i = 0; i < message->arguments[0]; i++)
        reply.arguments[0] += numbers[i];
    TRY(matchwire_active_reply(port, &reply));
    (void)state;
}

static void on_sum(matchwire_active *port, const matchwire_active_message *message, void *sum)
{
    *(uint64_t *)sum = message->arguments[0];
    (void)port;
}

static int has_come(void *sum)
{
    return *(uint64_t *)sum != 0;
}

int main(void)
{
    int rank, size;
    matchwire_active *port;
    uint64_t numbers[COUNT], sum = 0;
    TRY(matchwire_attach(&rank, &size));
    TRY(matchwire_active_open(0, sizeof numbers, 0, &port, NULL));
    TRY(matchwire_active_on_request(port, on_numbers, NULL, &add_up));
    TRY(matchwire_active_on_reply(port, on_sum, &sum, &note_sum));

    for (int i = 0; i < COUNT; i++)
        numbers[i] = rank + i;
    matchwire_active_call call = {add_up, {COUNT}};
    TRY(matchwire_active_store(port, (rank + 1) % size, 0, numbers, sizeof numbers, &call));
    TRY(matchwire_active_serve_until(port, has_come, &sum));
    EXPECT(sum == (uint64_t)rank * COUNT + COUNT * (COUNT - 1) / 2);

    /* The node before may still need this one's handler. */
    TRY(matchwire_active_barrier(port));
    TRY(matchwire_active_close(port));
    TRY(matchwire_detach());
    if (rank == 0)
        puts("ok");
    return 0;
}
