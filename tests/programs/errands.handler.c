/* Does what each packet's value asks, for the tests of the endpoint library. */
#include <matchwire_handler.h>

enum { ECHO, STORE, FETCH, ADD_UP, PULL, PUSH, PRINT, FLOOD, ASTRAY };
enum { WILD = 16, TRAP, SPIN, OUTSIDE, FOREIGN, LEAP };
enum { KEY = 0xabcdef };

uint32_t jobs, headers, table[3000] = {7, 8, 9};
uint8_t odd[3] = {1, 2, 3};

static void header(matchwire_packet *packet)
{
    matchwire_add(&headers, packet->first);
}

static void payload(matchwire_packet *packet)
{
    matchwire_place peer = {.peer = packet->peer, .endpoint = packet->endpoint, .key = KEY};
    uint32_t errand = (uint8_t)packet->value, number = packet->value >> 32;
    matchwire_add(&jobs, 1);
    if (packet->kind == MATCHWIRE_WRITTEN || packet->kind == MATCHWIRE_REPLIED) {
        matchwire_write(packet->offset, packet->payload, packet->bytes);
        return;
    }
    switch (errand) {
    case ECHO:
        /* The later a message is, the less it dawdles. */
        for (volatile uint32_t n = number % 16; n < 16; n++)
            continue;
        peer.queue = 1;
        peer.in_turn = true;
        matchwire_enqueue(peer, number + packet->arguments[7], packet->payload, packet->bytes);
        break;
    case STORE:
        matchwire_write(number, packet->payload, packet->bytes);
        break;
    case FETCH:
        matchwire_read(matchwire_scratch, number, 31);
        matchwire_await_transfers();
        matchwire_answer(1, 0, matchwire_scratch, 32);
        break;
    case ADD_UP:
        matchwire_combine(packet->payload, packet->payload + 12, 12, MATCHWIRE_SUM, MATCHWIRE_F32);
        matchwire_await_transfers();
        matchwire_answer(1, 0, packet->payload, 12);
        break;
    case PULL:
        matchwire_get(peer, number, 100, 1022);
        break;
    case PUSH:
        matchwire_read(packet->payload, packet->offset, packet->bytes);
        matchwire_await_transfers();
        peer.offset = packet->offset;
        peer.queue = packet->last;
        peer.in_turn = true;
        matchwire_put(peer, packet->offset, packet->payload, packet->bytes);
        break;
    case PRINT:
        matchwire_printf("job %d of %s: %x%c 100%%\n", -(int)number, "the card's own", 0xbeef, '!');
        break;
    case FLOOD:
        for (uint32_t n = 0; n < number; n++)
            matchwire_complete(&n, sizeof n);
        break;
    case ASTRAY:
        peer.key = KEY + 1;
        matchwire_put(peer, 0, packet->payload, 16);
        break;
    case WILD:
        *(volatile uint32_t *)number = 1;
        break;
    case TRAP:
        __builtin_trap();
    case SPIN:
        for (;;)
            continue;
    case OUTSIDE:
        matchwire_write(number, packet->payload, 2);
        break;
    case FOREIGN:
        matchwire_answer(1, 0, table, 4);
        break;
    case LEAP:
        ((void (*)(void))number)();
    }
}

static void completion(matchwire_packet *packet)
{
    uint32_t facts[] = {packet->kind, packet->offset + packet->bytes, packet->tag};
    if (packet->kind == MATCHWIRE_WRITTEN || packet->kind == MATCHWIRE_REPLIED)
        matchwire_complete(facts, sizeof facts);
}

MATCHWIRE_HANDLERS(header, payload, completion)
