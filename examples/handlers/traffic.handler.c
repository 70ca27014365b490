/* A tester for the virtual switch, since a host cannot send or take frames at the link's rate. */
#include "traffic.h"
#include <matchwire_handler.h>

/* Two frames from the region. A switch on the host takes them in a slot, as a driver would in its
 * ring, since the card holds too few free buffers for a stream. */
static void generate(matchwire_packet *packet)
{
    matchwire_read(packet->payload, packet->offset, packet->bytes);
    matchwire_await_transfers();
    for (uint32_t at = 0; at < packet->bytes; at += FRAME_BYTES) {
        matchwire_place to = {.peer = packet->peer, .queue = QUEUE, .in_turn = true, .key = KEY};
        uint32_t number = (packet->offset + at) / FRAME_BYTES;
        if (packet->value) {
            matchwire_enqueue(to, number, packet->payload + at, FRAME_BYTES);
        } else {
            to.offset = packet->offset + at;
            matchwire_put(to, number, packet->payload + at, FRAME_BYTES);
        }
    }
}

/* Keeps a frame and then its port, and tells when the three frames that the arguments name came.
 * The host would hear of them too unevenly to time them itself. */
static void capture(matchwire_packet *packet)
{
    uint32_t number = (uint32_t)packet->value;
    const uint32_t *marked = packet->arguments;
    packet->words[FRAME_BYTES / 4] = (uint32_t)(packet->value >> 32);
    matchwire_write(number * CAPTURE_BYTES, packet->payload, FRAME_BYTES + 4);
    if (number == marked[0] || number == marked[1] || number == marked[2]) {
        matchwire_await_elders();
        matchwire_complete((uint32_t[]){number, packet->time}, 8);
    }
}

static void test(matchwire_packet *packet)
{
    if (packet->kind == MATCHWIRE_OUTGOING)
        generate(packet);
    else
        capture(packet);
}

MATCHWIRE_HANDLERS(NULL, test, NULL)
