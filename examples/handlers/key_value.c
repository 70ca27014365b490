/* Node 0 gets values from node 1, one at a time. COUNT is the keys in the store.
 *
 *     matchwire handler-cc -o key_value.elf examples/handlers/key_value.handler.c
 *     matchwire cc -O2 -o key_value examples/handlers/key_value.c
 *     matchwire run -n 2 --preset dpu --set host.compute=none ./key_value card
 */
#include "key_value.h"
#include "workload.h"

enum { CLIENT, SERVER, PINGS = 32, MISSES = 8 };

static entry table[ENTRIES];

static uint32_t key_of(uint32_t number)
{
    return number * number * 40503 + number + 1;
}

static matchwire_arrival ask(uint32_t key)
{
    TRY(matchwire_enqueue(endpoint, node(SERVER), QUEUE, key, NULL, 0, NULL));
    matchwire_arrival answer = receive(QUEUE);
    EXPECT(answer.value == key);
    return answer;
}

static void be_client(uint32_t keys)
{
    for (uint32_t n = 0; n < MISSES; n++)
        EXPECT(ask(key_of(keys + n)).bytes == 0);
    double start = now_ns();
    for (int n = 0; n < PINGS; n++)
        ask(PING);
    double pinged = now_ns();
    for (uint32_t n = 0; n < keys; n++) {
        const uint32_t value[VALUE_WORDS] = {n, ~n, 3 * n, n << 16};
        matchwire_arrival answer = ask(key_of(n));
        EXPECT(answer.bytes == sizeof value && !memcmp(answer.short_message, value, sizeof value));
    }
    double done = now_ns();
    figure("round_trip_ns", (pinged - start) / PINGS);
    figure("get_ns", (done - pinged) / keys);
}

static double serve(uint32_t requests)
{
    double busy = 0;
    for (uint32_t n = 0; n < requests; n++) {
        matchwire_arrival request = receive(QUEUE);
        double start = now_ns();
        uint32_t value[VALUE_WORDS], bytes = get(table, (uint32_t)request.value, value);
        TRY(matchwire_enqueue(endpoint, request.from, QUEUE, request.value, value, bytes, NULL));
        busy += now_ns() - start;
    }
    return busy / requests;
}

int main(int argc, char **argv)
{
    uint32_t keys = begin(argc, argv, 2, ENTRIES / 2);
    open_endpoint(4096, 2);
    for (uint32_t n = 0; rank == SERVER && n < keys; n++)
        *find(table, key_of(n)) = (entry){key_of(n), {n, ~n, 3 * n, n << 16}};
    if (rank == SERVER && on_card) {
        load("key_value.elf", 0, NULL, 0);
        TRY(matchwire_set_variable(handler, "table", 0, table, sizeof table));
        TRY(matchwire_attach_queue(endpoint, handler, QUEUE));
    } else {
        TRY(matchwire_open_queue(endpoint, QUEUE, 16, 0));
    }
    TRY(matchwire_barrier());
    if (rank == CLIENT)
        be_client(keys);
    else
        figure("host_ns", on_card ? 0 : serve(MISSES + PINGS + keys));
    return end();
}
