/* Node 0 sends frames through a switch on node 1 to node 2. COUNT is the flows. With a third
 * argument it also prints the rules, their counts, and each frame before and after.
 *
 *     matchwire handler-cc -o virtual_switch.elf examples/handlers/virtual_switch.handler.c
 *     matchwire handler-cc -o traffic.elf examples/handlers/traffic.handler.c
 *     matchwire cc -O2 -o virtual_switch examples/handlers/virtual_switch.c
 *     matchwire run -n 3 --preset dpu --set host.compute=none ./virtual_switch card
 */
#include "virtual_switch.h"
#include "workload.h"
#include <arpa/inet.h>

enum { SOURCE, SWITCH, SINK };
/* A tick is a cycle of the `dpu` card. The pause lets the meter's bucket drain. */
enum { TICK_NS = 4, BURST = 4, INTERVAL = 125000, PAUSE_NS = 2 * BURST * INTERVAL * TICK_NS };
/* The frames: odd ones, one of each flow for the cache, timed rounds, and the odd ones again. */
enum { ODD = 64, ROUNDS = 2, DRAIN_NS = 300000 };
static uint32_t flows, first_timed, after_timed, frames, rule_count;

static inline uint32_t shared_swap(uint32_t *word, uint32_t value)
{
    uint32_t old = *word;
    *word = value;
    return old;
}

static inline uint32_t shared_add(uint32_t *word, uint32_t amount)
{
    return shared_swap(word, *word + amount);
}

static inline void await_earlier_frames(void) {}

static int by_priority(const void *left, const void *right)
{
    return ((const rule *)right)->priority - ((const rule *)left)->priority;
}

static void make_rules(void)
{
    const uint32_t vlan = TAGGED | NET16(0xfff), protocol = IPV4 | PROTOCOL, port = 0xffff0000;
    const uint32_t net = htonl(0x0a000000), by_8 = htonl(0xff000000), by_16 = htonl(0xffff0000);
    const uint32_t server = htonl(0xac10fffe);
    const rule table[] = {
        {{0}, {0}, 0, DROP, 0, 0, 0},
        {{IPV4, 0, net, 0}, {IPV4, 0, by_8, 0}, 10, 2, 0, 0, 0},
        {{IPV4, 0, htonl(0x0a010000), 0}, {IPV4, 0, by_16, 0}, 20, 3, 0, 0, 0},
        {{IPV4, 0, htonl(0x0a020000), 0}, {IPV4, 0, by_16, 0}, 21, 4, htonl(0xc0a80709), 0, 0},
        {{TAGGED | NET16(7), 0, 0, 0}, {vlan, 0, 0, 0}, 30, 5, 0, 0, 0},
        {{IPV4 | TCP, 0, net, htonl(80)}, {protocol, 0, by_8, port}, 40, 3, server, 0, 0},
        {{IPV4 | UDP, 0, 0, htonl(0x1000)}, {protocol, 0, 0, htonl(0xf000)}, 35, 4, 0, 0, 0},
        {{IPV4 | UDP, 0, 0, htonl(53)}, {protocol, 0, 0, port}, 50, 2, 0, INTERVAL, BURST},
        {{IPV4 | TCP, 0, 0, htonl(23)}, {protocol, 0, 0, port}, 60, DROP, 0, 0, 0},
        {{IPV4, htonl(0xcb007100), 0, 0}, {IPV4, htonl(0xffffff00), 0, 0}, 70, DROP, 0, 0, 0},
        {{TAGGED | NET16(666), 0, 0, 0}, {vlan, 0, 0, 0}, 80, DROP, 0, 0, 0},
    };
    rule_count = sizeof table / sizeof *table;
    memcpy(rules, table, sizeof table);
    qsort(rules, rule_count, sizeof *rules, by_priority);
}

static uint16_t checksum(const uint16_t *halves, uint32_t count, uint32_t sum)
{
    while (count--)
        sum += *halves++;
    return (uint16_t)(0xffff - sum % 0xffff);
}

static void make_frame(uint16_t *frame, uint32_t number)
{
    static const uint16_t vlans[] = {0, 0, 7, 100}, services[] = {80, 443, 5000, 8080, 9000};
    bool is_odd = number < ODD || number >= after_timed;
    uint32_t id = !is_odd ? (number - ODD) % flows : number < ODD ? number : number - after_timed;
    uint32_t random = (id + 1) * 2654435761u >> 8, header = 10, fragment = 0, type = 0x800;
    uint32_t vlan = vlans[random % 4], service = services[random % 5], protocol = id % 2 ? 6 : 17;
    uint32_t source = 0xc6120000 + id, destination = 0x0a000001 + (random % 3 << 16) + random % 251;
    /* The last is an ordinary frame, so that the sink sees the end. */
    switch (is_odd && id < ODD - 1 ? id % 9 : 9) {
    case 0: protocol = 17, service = 53; break;
    case 1: protocol = 6, service = 23; break;
    case 2: source = 0xcb007100 + id; break;
    case 3: vlan = 666; break;
    case 4: destination += 1 << 24; break;
    case 5: type = 0x88b5; break;
    case 6: header = 14; break;
    /* It is not rewritten, since Open vSwitch 3.1 would take some of its data for a checksum. */
    case 7: fragment = 185, service = 23, destination &= ~0x20000u; break;
    case 8: protocol = 253; break;
    }
    for (uint32_t i = 0; i < FRAME_BYTES / 2; i++)
        frame[i] = (uint16_t)(number * 31 + i * 257);
    memcpy(frame, "\2\0\0\0\0\2\2\0\0\0\0\1", 12);
    frame[6] = NET16(0x8100), frame[7] = htons(0x6000 | vlan);
    uint16_t *ip = frame + (vlan ? 9 : 7), *ports = ip + header;
    uint32_t length = FRAME_BYTES - 2 * (ip - frame), inner = length - 2 * header;
    const uint16_t fields[] = {type, 0x4000 | header << 7, length, number, fragment,
                               64 << 8 | protocol, 0, source >> 16, source, destination >> 16,
                               destination};
    for (uint32_t i = 0; i <= header; i++)
        (ip - 1)[i] = i <= 10 ? htons(fields[i]) : 0x0101; /* Options that do nothing. */
    ip[5] = checksum(ip, header, 0);
    uint16_t *sum = ports + (protocol == 6 ? 8 : 3);
    ports[0] = htons(1024 + id), ports[1] = htons(service), ports[2] = htons(inner);
    ports[6] = NET16(0x5010), *sum = 0;
    uint32_t pseudo_header = ip[6] + ip[7] + ip[8] + ip[9] + htons(protocol) + htons(inner);
    *sum = checksum(ports, inner / 2, pseudo_header);
}

static void send_frames(uint32_t first, uint32_t after)
{
    size_t bytes = (after - first) * FRAME_BYTES;
    TRY(matchwire_process(handler, node(SWITCH), first * FRAME_BYTES, bytes, on_card));
    TRY(matchwire_flush_handler(handler));
}

static double switch_on_host(uint8_t *ring)
{
    double busy = 0;
    for (uint32_t n = 0; n < frames; n++) {
        matchwire_arrival arrival = receive(QUEUE);
        double start = now_ns();
        uint16_t *frame = (uint16_t *)(ring + arrival.offset);
        uint64_t port = switch_frame(frame, arrival.bytes, (uint32_t)(uint64_t)(start / TICK_NS));
        uint64_t value = port << 32 | arrival.offset / FRAME_BYTES;
        if (port != DROP)
            TRY(matchwire_enqueue(endpoint, node(SINK), QUEUE, value, frame, arrival.bytes, NULL));
        busy += now_ns() - start;
    }
    return busy / frames;
}

/* Gives the tick at which it came. */
static uint32_t await_frame(uint32_t number)
{
    matchwire_completion completion;
    TRY(matchwire_wait_handler(handler, &completion));
    uint32_t told[2];
    memcpy(told, completion.data, sizeof told);
    EXPECT(told[0] == number);
    return told[1];
}

static void show_frame(const char *name, uint32_t port, const void *frame)
{
    printf("%s %u ", name, port);
    for (int i = 0; i < FRAME_BYTES; i++)
        printf("%02x", ((const uint8_t *)frame)[i]);
    putchar('\n');
}

/* Switches every frame once more, here, and compares. That also gives the counts to expect. */
static void check_frames(const uint8_t *captured, bool shows)
{
    uint16_t frame[FRAME_BYTES / 2];
    for (uint32_t n = 0; n < frames; n++, captured += CAPTURE_BYTES) {
        uint32_t port;
        memcpy(&port, captured + FRAME_BYTES, sizeof port);
        make_frame(frame, n);
        if (shows && n == after_timed)
            puts("pause");
        if (shows)
            show_frame("in", 1, frame);
        if (shows && port != DROP)
            show_frame("out", port, captured);
        EXPECT(port == switch_frame(frame, FRAME_BYTES, n < after_timed ? 0 : PAUSE_NS / TICK_NS));
        EXPECT(port == DROP || !memcmp(frame, captured, FRAME_BYTES));
    }
}

static void show_rule(const rule *one, uint32_t count)
{
    const flow *sides[] = {&one->value, &one->mask};
    printf("rule %u %u %u", one->priority, count, one->output);
    printf(" %u %u %u", ntohl(one->new_destination), one->interval * TICK_NS, one->burst);
    for (int i = 0; i < 2; i++)
        printf(" %u %u %u %u %u %u", ntohs((uint16_t)sides[i]->kind), sides[i]->kind >> 24,
               sides[i]->kind >> 16 & 255, ntohl(sides[i]->source), ntohl(sides[i]->destination),
               ntohl(sides[i]->ports));
    putchar('\n');
}

int main(int argc, char **argv)
{
    flows = begin(argc, argv, 3, 1000);
    first_timed = ODD + flows, after_timed = first_timed + ROUNDS * flows;
    frames = after_timed + ODD;
    size_t bytes = frames * CAPTURE_BYTES;
    uint8_t *segment = open_endpoint(bytes, 3);
    make_rules();
    if (rank == SOURCE) {
        for (uint32_t n = 0; n < frames; n++)
            make_frame((uint16_t *)(segment + n * FRAME_BYTES), n);
        load("traffic.elf", bytes, NULL, 0);
    } else if (rank == SINK) {
        load("traffic.elf", bytes, (uint32_t[]){first_timed, after_timed - 1, frames - 1}, 3);
        TRY(matchwire_attach_queue(endpoint, handler, QUEUE));
        TRY(matchwire_open_queue(endpoint, QUEUE + 1, MOST_RULES, 0));
    } else if (on_card) {
        load("virtual_switch.elf", 0, (uint32_t[]){address_of(SINK)}, 1);
        TRY(matchwire_set_variable(handler, "rules", 0, rules, sizeof rules));
        TRY(matchwire_attach_queue(endpoint, handler, QUEUE));
    } else {
        TRY(matchwire_expose(endpoint, 0, 0, bytes, KEY, MATCHWIRE_WRITABLE));
        TRY(matchwire_open_queue(endpoint, QUEUE, frames, 0));
    }
    TRY(matchwire_barrier());

    double busy = 0, elapsed = 0;
    if (rank == SOURCE) {
        send_frames(0, first_timed);
        /* Frames that still waited on the way would hold up the first timed one. */
        nanosleep(&(struct timespec){0, DRAIN_NS}, NULL);
        send_frames(first_timed, after_timed);
        nanosleep(&(struct timespec){0, PAUSE_NS}, NULL);
        send_frames(after_timed, frames);
    } else if (rank == SINK) {
        uint32_t start = await_frame(first_timed);
        elapsed = (double)(await_frame(after_timed - 1) - start) * TICK_NS;
        await_frame(frames - 1);
    } else if (!on_card) {
        busy = switch_on_host(segment);
    }
    TRY(matchwire_barrier());

    if (rank == SWITCH) {
        if (on_card)
            TRY(matchwire_get_variable(handler, "hits", 0, hits, sizeof hits));
        for (uint32_t n = 0; n < rule_count; n++)
            TRY(matchwire_enqueue(endpoint, node(SINK), QUEUE + 1, hits[n], NULL, 0, NULL));
        figure("host_ns", busy);
        fflush(stdout);
    }
    TRY(matchwire_barrier());
    if (rank == SINK) {
        check_frames(segment, argc > 3);
        for (uint32_t n = 0; n < rule_count; n++) {
            EXPECT(receive(QUEUE + 1).value == hits[n]);
            if (argc > 3)
                show_rule(&rules[n], hits[n]);
        }
        figure("gbit_s", 8.0 * FRAME_BYTES * (ROUNDS * flows - 1) / elapsed);
    }
    return end();
}
