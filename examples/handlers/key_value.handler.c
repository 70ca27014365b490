/* Answers a get from a table in the card's state. */
#include "key_value.h"
#include <matchwire_handler.h>

entry table[ENTRIES];

static void answer(matchwire_packet *packet)
{
    uint32_t key = (uint32_t)packet->value;
    if (key == PING)
        matchwire_answer(QUEUE, PING, packet->words, 0);
    else
        matchwire_answer(QUEUE, key, packet->words, get(table, key, packet->words));
}

MATCHWIRE_HANDLERS(NULL, answer, NULL)
