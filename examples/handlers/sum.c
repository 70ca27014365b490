/* Node 0 writes numbers to node 1, whose card adds them up. They never reach its memory.
 *
 *     matchwire handler-cc -o sum.elf examples/handlers/sum.handler.c
 *     matchwire cc -o sum examples/handlers/sum.c
 *     matchwire run -n 2 --preset dpu ./sum sum.elf
 */
#include "../c/example.h"

enum { COUNT = 10000, BYTES = 4 * COUNT, KEY = 7 };

int main(int argc, char **argv)
{
    int rank, size;
    matchwire_endpoint *endpoint;
    matchwire_handler *handler;
    uint32_t *numbers;
    TRY(matchwire_attach(&rank, &size));
    TRY(matchwire_open(0, BYTES, &endpoint, (void **)&numbers));
    matchwire_peer peer = {(uint16_t)(rank ^ 1), 0};
    TRY(matchwire_connect(endpoint, peer));
    TRY(matchwire_open_queue(endpoint, 1, 1, 0));
    TRY(matchwire_load(endpoint, argc > 1 ? argv[1] : "sum.elf", 0, 0, NULL, 0, &handler));
    TRY(matchwire_attach_slot(endpoint, handler, 0, BYTES, KEY));
    TRY(matchwire_barrier());

    uint64_t sum;
    if (rank % 2 == 0) {
        for (uint32_t i = 0; i < COUNT; i++)
            numbers[i] = i + 1;
        matchwire_place slot = {.peer = peer, .slot = 0, .key = KEY};
        matchwire_arrival answer;
        TRY(matchwire_write(endpoint, &slot, numbers, BYTES, NULL));
        TRY(matchwire_receive(endpoint, 1, MATCHWIRE_SPIN, &answer));
        sum = answer.value;
        printf("the sum is %llu\n", (unsigned long long)sum);
    } else {
        matchwire_completion completion;
        TRY(matchwire_wait_handler(handler, &completion));
        sum = *(uint32_t *)completion.data;
    }

    TRY(matchwire_barrier());
    TRY(matchwire_unload(handler));
    TRY(matchwire_close(endpoint));
    TRY(matchwire_detach());
    return sum != COUNT * (COUNT + 1ULL) / 2;
}
