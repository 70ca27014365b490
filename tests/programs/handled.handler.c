/* The handler of handled.c: adds a multiple of each word to the buffer, or fails as it is told. */

#include <matchwire_handler.h>

enum { ADD, OVERRUN, WILD, LOOP, PRINT };

static uint32_t messages;

static void count(matchwire_packet *packet) {
    if (packet->arguments[0] == ADD) matchwire_add(&messages, 1);
    if (packet->arguments[0] == PRINT)
        matchwire_printf("%u bytes, after %u messages that were added\n", packet->bytes, messages);
}

static void add(matchwire_packet *packet) {
    uint32_t *sums = matchwire_scratch;
    switch (packet->arguments[0]) {
    case ADD:
        matchwire_read(sums, packet->offset, packet->bytes);
        matchwire_await_transfers();
        for (int i = 0; i < packet->bytes / 4; i++) sums[i] += packet->arguments[1] * packet->words[i];
        matchwire_write(packet->offset, sums, packet->bytes);
        break;
    case OVERRUN:
        matchwire_write(1 << 20, sums, 4);
        break;
    case WILD:
        *(volatile uint32_t *)(uintptr_t)(65 + packet->arguments[1]) = 0;
        break;
    case LOOP:
        for (;;) {}
    }
}

MATCHWIRE_HANDLERS(NULL, add, count)
