/* The handler of both_handlers.c: stores each word plus its argument, and counts the bytes. */

#include <matchwire_handler.h>

uint32_t total;
/* A card has room for two of these, and not for three. */
uint8_t ballast[86 << 10];

static void store(matchwire_packet *packet) {
    for (int i = 0; i < packet->bytes / 4; i++) packet->words[i] += packet->arguments[0];
    matchwire_write(packet->offset, packet->payload, packet->bytes);
    matchwire_add(&total, packet->bytes);
}

MATCHWIRE_HANDLERS(NULL, store, NULL)
