/* Switches each frame that comes. All ports lead to the node in the first argument, and a frame's
 * port goes in the upper half of its message's value. */
#include "virtual_switch.h"
#include <matchwire_handler.h>

static inline uint32_t shared_add(uint32_t *word, uint32_t amount)
{
    return matchwire_add(word, amount);
}

static inline uint32_t shared_swap(uint32_t *word, uint32_t value)
{
    return matchwire_swap(word, value);
}

static inline void await_earlier_frames(void)
{
    matchwire_await_elders();
}

static void forward(matchwire_packet *packet)
{
    uint64_t port = switch_frame(packet->halves, packet->bytes, packet->time);
    matchwire_place to = {.peer = (uint16_t)packet->arguments[0], .queue = QUEUE, .in_turn = true};
    if (port != DROP)
        matchwire_enqueue(to, port << 32 | (uint32_t)packet->value, packet->payload, packet->bytes);
}

MATCHWIRE_HANDLERS(NULL, forward, NULL)
