/* A match-action switch for Ethernet frames, for both the card and the host. Fields stay in the
 * network's byte order, which spares the cores all swapping. */
#include "traffic.h"
#include <stdbool.h>
#include <stdint.h>

#define NET16(x) ((uint16_t)((x) << 8 | (x) >> 8))
/* A taken branch costs a core two more cycles. */
#define RARELY(condition) __builtin_expect(!!(condition), 0)

enum { DROP, MOST_RULES = 16, CACHE_BITS = 12, CACHE_LINES = 1 << CACHE_BITS, PROBES = 8 };
/* The first field has the VLAN's number, and these. */
enum { TAGGED = NET16(0x1000), IPV4 = 1 << 24 };
enum { PROTOCOL = 255 << 16, TCP = 6 << 16, UDP = 17 << 16 };

typedef struct {
    uint32_t kind, source, destination, ports;
} flow;

/* Sizes that are powers of two spare a core some multiplying. */
typedef struct __attribute__((aligned(64))) {
    flow value, mask;
    uint16_t priority, output; /* a port, or DROP */
    uint32_t new_destination;  /* or 0 */
    uint32_t interval, burst;  /* one frame in so many ticks, and so many at once; or 0 */
} rule;

typedef struct __attribute__((aligned(32))) {
    uint32_t rule; /* its number plus 1, below the stamp; stored last */
    flow key;
    uint32_t claims;
} cache_line;

typedef struct {
    uint32_t lock, debt, time;
} meter;

/* The host sets them before the first frame: by falling priority, up to one that matches all. */
rule rules[MOST_RULES];
uint32_t hits[MOST_RULES];
static meter meters[MOST_RULES];
static cache_line cache[CACHE_LINES + PROBES];

/* What differs between 16 cores and one processor. The first two give the old value. */
static inline uint32_t shared_add(uint32_t *word, uint32_t amount);
static inline uint32_t shared_swap(uint32_t *word, uint32_t value);
static inline void await_earlier_frames(void);

typedef struct {
    flow key;
    uint16_t *ip, *checksum; /* the second is TCP's or UDP's; either may be missing */
} headers;

static inline headers parse(uint16_t *frame, uint32_t bytes)
{
    headers found = {{0, 0, 0, 0}, 0, 0};
    uint16_t *type = frame + 6;
    if (RARELY(bytes < 18))
        return found;
    if (*type == NET16(0x8100)) {
        found.key.kind = TAGGED | (type[1] & NET16(0xfff));
        type += 2;
    }
    uint16_t *ip = type + 1;
    uint32_t before = 2 * (uint32_t)(ip - frame);
    if (RARELY(bytes < before + 20) || RARELY(*type != NET16(0x800)))
        return found;
    uint32_t header = 4 * (ip[0] & 15), length = NET16(ip[1]), protocol = ip[4] >> 8 << 16;
    if (RARELY((ip[0] & 0xf0) != 0x40 || header < 20 || length < header || before + length > bytes))
        return found;
    found.ip = ip;
    found.key.kind |= IPV4 | protocol;
    found.key.source = ip[6] | (uint32_t)ip[7] << 16;
    found.key.destination = ip[8] | (uint32_t)ip[9] << 16;
    uint16_t *ports = ip + header / 2;
    if (RARELY(ip[3] & NET16(0x1fff))) /* Only a first fragment has ports. */
        return found;
    if (protocol == TCP && length >= header + 20)
        found.checksum = ports + 8;
    else if (protocol == UDP && length >= header + 8)
        found.checksum = ports + 3;
    else
        return found;
    found.key.ports = ports[0] | (uint32_t)ports[1] << 16;
    return found;
}

static inline __attribute__((always_inline)) uint32_t search_rules(flow key)
{
    for (uint32_t n = 0;; n++) {
        const flow *value = &rules[n].value, *mask = &rules[n].mask;
        if ((key.destination & mask->destination) == value->destination &&
            (key.kind & mask->kind) == value->kind && (key.ports & mask->ports) == value->ports &&
            (key.source & mask->source) == value->source)
            return n;
    }
}

/* A line is written once, so readers need no lock. A flow that finds none goes by the rules. Frames
 * leave in order, so the slowest sets the pace: a stamp makes another flow's line quick to pass. */
static inline uint32_t classify(flow key)
{
    uint32_t turned = key.destination >> 13 | key.destination << 19;
    uint32_t hash = (key.kind ^ key.source ^ key.ports ^ turned) * 2654435761u, stamp = hash << 8;
    cache_line *line = &cache[hash >> (32 - CACHE_BITS)];
    for (const cache_line *end = line + PROBES; line < end; line++) {
        uint32_t known = *(volatile uint32_t *)&line->rule;
        __asm__ volatile("" ::: "memory");
        if (RARELY(!known)) {
            uint32_t number = search_rules(key);
            if (shared_add(&line->claims, 1) == 0) {
                line->key = key;
                shared_swap(&line->rule, stamp | (number + 1));
            }
            return number;
        }
        if ((known ^ stamp) >> 8)
            continue;
        const flow *its = &line->key;
        if (!RARELY((its->kind ^ key.kind) | (its->source ^ key.source) |
                    (its->destination ^ key.destination) | (its->ports ^ key.ports)))
            return (known ^ stamp) - 1;
    }
    return search_rules(key);
}

/* A leaky bucket: each frame adds its interval to a debt that time pays off. */
static inline bool conforms(meter *bucket, const rule *limit, uint32_t now)
{
    await_earlier_frames();
    while (shared_swap(&bucket->lock, 1)) {}
    /* Another port's frame may have come a little later and got here first. */
    uint32_t passed = bucket->time - now < 1 << 16 ? 0 : now - bucket->time;
    uint32_t debt = bucket->debt > passed ? bucket->debt - passed : 0;
    bool fits = debt + limit->interval <= limit->burst * limit->interval;
    bucket->debt = fits ? debt + limit->interval : debt;
    bucket->time += passed;
    shared_swap(&bucket->lock, 0);
    return fits;
}

/* Adds in ones' complement. Of its two zeros, UDP's checksum needs 0xffff, and the others 0. */
static inline uint16_t adjusted(uint32_t checksum, uint32_t change, bool is_udp)
{
    uint32_t sum = checksum + change;
    return (uint16_t)(sum + ((sum + !is_udp) >> 16));
}

static inline void rewrite(headers found, uint32_t address)
{
    uint32_t old = found.key.destination, change = old - address - (old < address);
    change = (change + (change >> 16 | change << 16)) >> 16;
    found.ip[8] = (uint16_t)address;
    found.ip[9] = (uint16_t)(address >> 16);
    found.ip[5] = adjusted(found.ip[5], change, false);
    /* To UDP, 0 means that there is no checksum. */
    bool is_udp = (found.key.kind & PROTOCOL) == UDP;
    if (!RARELY(!found.checksum) && !(RARELY(!*found.checksum) && is_udp))
        *found.checksum = adjusted(*found.checksum, change, is_udp);
}

/* Counts the frame, perhaps rewrites it, and gives its port. */
static inline uint32_t switch_frame(uint16_t *frame, uint32_t bytes, uint32_t now)
{
    headers found = parse(frame, bytes);
    uint32_t number = classify(found.key);
    const rule *chosen = &rules[number];
    shared_add(&hits[number], 1);
    if (RARELY(chosen->interval) && !conforms(&meters[number], chosen, now))
        return DROP;
    if (chosen->new_destination && found.ip)
        rewrite(found, chosen->new_destination);
    return chosen->output;
}
