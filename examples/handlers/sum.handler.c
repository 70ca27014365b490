/* Adds up the numbers that a peer writes, as they arrive, and answers with their sum. */
#include <matchwire_handler.h>

uint32_t sum;

static void begin(matchwire_packet *packet)
{
    matchwire_await_elders();
    matchwire_printf("the card gets a message from %u\n", packet->peer);
    sum = 0;
}

static void add_up(matchwire_packet *packet)
{
    uint32_t part = 0;
    for (int i = 0; i < packet->bytes / 4; i++)
        part += packet->words[i];
    matchwire_add(&sum, part);
}

static void end(matchwire_packet *packet)
{
    uint32_t whole = sum;
    matchwire_answer(1, whole, packet, 0);
    matchwire_complete(&whole, sizeof whole);
}

MATCHWIRE_HANDLERS(begin, add_up, end)
