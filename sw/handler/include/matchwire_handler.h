/* For programs that run on the card. Build one with `matchwire handler-cc`; the handler guide
 * explains them.
 *
 * Each packet is a job, which has a core and 8 KiB of memory to itself. Global variables are the
 * state that all jobs share. Bytes that are read, written, combined or sent must lie in the job's own
 * memory: in the packet, in matchwire_scratch or on the stack. At most 2,048 move at a time. */
#ifndef MATCHWIRE_HANDLER_H
#define MATCHWIRE_HANDLER_H

#if !defined(__riscv) && !defined(__CPPCHECK__)
#error "this is a program for the card; build it with `matchwire handler-cc`"
#endif

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MATCHWIRE_INLINE static inline __attribute__((always_inline))

enum {
    MATCHWIRE_WRITTEN,  /* into an attached slot */
    MATCHWIRE_ENQUEUED, /* for an attached queue */
    MATCHWIRE_REPLIED,  /* to matchwire_get */
    MATCHWIRE_RECEIVED, /* by an MPI receive */
    MATCHWIRE_OUTGOING = 5 /* from matchwire_process; it has `bytes`, but no payload */
};
enum { MATCHWIRE_PACKET_BYTES = 2048, MATCHWIRE_SCRATCH_BYTES = 4096, MATCHWIRE_EVENT_BYTES = 24 };

typedef struct {
    uint16_t bytes; /* in this packet */
    uint16_t peer;  /* the network address at the other end */
    uint8_t kind;
    uint8_t first : 1, last : 1; /* of its message */
    uint8_t endpoint;            /* at the other end */
    uint8_t refusal;             /* of a get, or 0 */
    uint32_t offset;             /* of this packet in its slot or message */
    uint16_t offset_high;
    uint16_t tag; /* of a get */
    uint64_t value;
    uint32_t length; /* of the whole access, which is at most 65,536 bytes of a longer write */
    uint32_t time;   /* in cycles of the card */
    uint32_t arguments[8];
    union {
        uint8_t payload[MATCHWIRE_PACKET_BYTES];
        uint16_t halves[MATCHWIRE_PACKET_BYTES / 2];
        uint32_t words[MATCHWIRE_PACKET_BYTES / 4];
    };
} matchwire_packet;

/* The stack has the 1,984 bytes after the scratch. */
#define matchwire_job ((matchwire_packet *)0x10000000)
#define matchwire_scratch ((void *)(matchwire_job + 1))

/* The core's registers and orders, as the register manual has them. */
#define MATCHWIRE_REGISTERS ((volatile uint32_t *)0x50000000)
enum {
    MATCHWIRE_OPERAND = 8,
    MATCHWIRE_HEADER_DONE,
    MATCHWIRE_AWAIT_HEADER,
    MATCHWIRE_AWAIT_ELDERS,
    MATCHWIRE_AWAIT_TRANSFERS,
    MATCHWIRE_LOST
};
enum {
    MATCHWIRE_DO_READ,
    MATCHWIRE_DO_WRITE,
    MATCHWIRE_DO_COMBINE,
    MATCHWIRE_DO_TELL,
    MATCHWIRE_DO_ENQUEUE,
    MATCHWIRE_DO_PUT,
    MATCHWIRE_DO_GET,
    MATCHWIRE_DO_NONSENSE = 15
};
enum { MATCHWIRE_COMPLETED, MATCHWIRE_PRINTED, MATCHWIRE_STATE, MATCHWIRE_REFUSED };

/* The card may read or write the job's memory during the store. */
MATCHWIRE_INLINE void matchwire_store(int number, uint32_t word) {
    __asm__ volatile("" ::: "memory");
    MATCHWIRE_REGISTERS[number] = word;
    __asm__ volatile("" ::: "memory");
}

/* An order has no room for a foreign address or a large size, so those make it a bad one. */
MATCHWIRE_INLINE void matchwire_order(uint32_t action, const void *own, uint32_t bytes) {
    uintptr_t local = (uintptr_t)own - (uintptr_t)matchwire_job;
    if (__builtin_expect((local >> 13 | bytes >> 12) != 0, 0)) action = MATCHWIRE_DO_NONSENSE;
    matchwire_store(0, action | bytes << 5 | local << 19);
}

/* ---- The host's memory. Offsets are in the handler's region. ---- */

/* `into` is a multiple of 4, and the last word ends with zeros. The bytes have come once
 * matchwire_await_transfers returns. */
MATCHWIRE_INLINE void matchwire_read(void *into, uint32_t offset, uint32_t bytes) {
    MATCHWIRE_REGISTERS[2] = offset;
    MATCHWIRE_REGISTERS[3] = 0;
    matchwire_order(MATCHWIRE_DO_READ, into, bytes);
}

MATCHWIRE_INLINE void matchwire_write(uint32_t offset, const void *from, uint32_t bytes) {
    MATCHWIRE_REGISTERS[2] = offset;
    MATCHWIRE_REGISTERS[3] = 0;
    matchwire_order(MATCHWIRE_DO_WRITE, from, bytes);
}

MATCHWIRE_INLINE void matchwire_await_transfers(void) {
    matchwire_store(MATCHWIRE_AWAIT_TRANSFERS, 0);
}

/* ---- The ALU ---- */

enum { MATCHWIRE_SUM, MATCHWIRE_MIN, MATCHWIRE_MAX, MATCHWIRE_AND = 5, MATCHWIRE_OR, MATCHWIRE_XOR };
enum { MATCHWIRE_I32, MATCHWIRE_U32, MATCHWIRE_F32, MATCHWIRE_I64, MATCHWIRE_U64, MATCHWIRE_F64 };

/* `vector` has become its combination with `other` once matchwire_await_transfers returns. The
 * two must not overlap in part. */
MATCHWIRE_INLINE void matchwire_combine(void *vector, const void *other, uint32_t bytes,
                                        uint32_t operation, uint32_t element) {
    MATCHWIRE_REGISTERS[2] = (uintptr_t)other - (uintptr_t)matchwire_job;
    MATCHWIRE_REGISTERS[3] = (operation & 7) << 16 | (element & 7) << 19;
    matchwire_order(MATCHWIRE_DO_COMBINE, vector, bytes);
}

/* ---- The other jobs ---- */

/* The state is there again at each `alias`, where a load also changes the word. A pointer to the
 * job's own memory comes out as a wild one. */
MATCHWIRE_INLINE uint32_t matchwire_atomic(uintptr_t alias, uint32_t *shared, uint32_t operand) {
    matchwire_store(MATCHWIRE_OPERAND, operand);
    uint32_t old = *(volatile uint32_t *)((uintptr_t)shared ^ alias ^ 0x20000000);
    __asm__ volatile("" ::: "memory");
    return old;
}

/* These two are atomic, and give what the global variable held. */
MATCHWIRE_INLINE uint32_t matchwire_add(uint32_t *shared, uint32_t amount) {
    return matchwire_atomic(0x30000000, shared, amount);
}

MATCHWIRE_INLINE uint32_t matchwire_swap(uint32_t *shared, uint32_t word) {
    return matchwire_atomic(0x40000000, shared, word);
}

/* Waits until every earlier job for this job's peer has ended. */
MATCHWIRE_INLINE void matchwire_await_elders(void) { matchwire_store(MATCHWIRE_AWAIT_ELDERS, 0); }

/* ---- The network. The owner hears if a peer refuses a message or a put. ---- */

typedef struct {
    uint16_t peer;
    uint8_t endpoint;
    uint8_t queue; /* for a message, or for a put to notify */
    uint8_t slot;
    /* Wait until each earlier job for this job's peer has sent `in_turn` or ended. Packets that
     * are passed on then keep their order. */
    bool in_turn;
    uint32_t key;
    uint64_t offset;
} matchwire_place;

MATCHWIRE_INLINE void matchwire_access(uint32_t action, matchwire_place to, uint32_t tag,
                                       uint64_t value, const void *data, uint32_t bytes) {
    uint32_t notifies = action == MATCHWIRE_DO_PUT && to.queue;
    if (action != MATCHWIRE_DO_ENQUEUE) {
        MATCHWIRE_REGISTERS[2] = (uint32_t)to.offset;
        MATCHWIRE_REGISTERS[6] = to.key;
    }
    MATCHWIRE_REGISTERS[1] =
        to.peer | to.endpoint << 16 | to.queue << 18 | to.slot << 22 | notifies << 27;
    MATCHWIRE_REGISTERS[3] = (uint16_t)(to.offset >> 32) | tag << 22;
    MATCHWIRE_REGISTERS[4] = (uint32_t)value;
    MATCHWIRE_REGISTERS[5] = (uint32_t)(value >> 32);
    if (to.endpoint >> 2 | to.queue >> 4 | to.slot >> 5 | tag >> 10) action = MATCHWIRE_DO_NONSENSE;
    matchwire_order(action | to.in_turn << 4, data, bytes);
}

MATCHWIRE_INLINE void matchwire_enqueue(matchwire_place to, uint64_t value, const void *data,
                                        uint32_t bytes) {
    matchwire_access(MATCHWIRE_DO_ENQUEUE, to, 0, value, data, bytes);
}

/* A message to a queue of whoever sent this packet. */
MATCHWIRE_INLINE void matchwire_answer(uint8_t queue, uint64_t value, const void *data,
                                       uint32_t bytes) {
    matchwire_place to = {.peer = matchwire_job->peer, .endpoint = matchwire_job->endpoint & 3};
    to.queue = queue;
    matchwire_enqueue(to, value, data, bytes);
}

/* An arrival that it notifies has `tag` as its value. */
MATCHWIRE_INLINE void matchwire_put(matchwire_place to, uint32_t tag, const void *data,
                                    uint32_t bytes) {
    matchwire_access(MATCHWIRE_DO_PUT, to, 0, (uint64_t)tag << 32, data, bytes);
}

/* Those that have not been answered yet, for which the owner's flush waits. */
extern uint32_t matchwire_gets;

/* Up to 65,536 bytes come back as a message of MATCHWIRE_REPLIED jobs, with this `tag`, which is
 * below 1,023, and with offsets from `offset` on. */
MATCHWIRE_INLINE void matchwire_get(matchwire_place from, uint32_t bytes, uint32_t offset,
                                    uint32_t tag) {
    MATCHWIRE_REGISTERS[7] = bytes;
    matchwire_access(MATCHWIRE_DO_GET, from, tag + 1, offset, matchwire_job, 0);
    matchwire_add(&matchwire_gets, 1);
}

/* ---- The owner ---- */

MATCHWIRE_INLINE bool matchwire_tell(uint32_t kind, const void *data, uint32_t bytes) {
    uint32_t words[MATCHWIRE_EVENT_BYTES / 4];
    if (bytes % 4 && bytes < sizeof words) words[bytes / 4] = 0;
    if (bytes > sizeof words) {
        matchwire_store(0, MATCHWIRE_DO_NONSENSE);
        return false;
    }
    __builtin_memcpy(words, data, bytes);
    for (uint32_t n = 0; 4 * n < bytes; n++) MATCHWIRE_REGISTERS[1 + n] = words[n];
    matchwire_store(0, MATCHWIRE_DO_TELL | bytes << 5 | kind << 17);
    return !MATCHWIRE_REGISTERS[MATCHWIRE_LOST];
}

/* Gives the owner up to 24 bytes, after all that this job has written. It fails if 896 events are
 * waiting there, and the owner hears of that. */
MATCHWIRE_INLINE bool matchwire_complete(const void *data, uint32_t bytes) {
    return matchwire_tell(MATCHWIRE_COMPLETED, data, bytes);
}

/* Text goes in pieces, each after a mark of its job, so that lines do not mix. */
typedef struct {
    uint16_t mark;
    char letters[MATCHWIRE_EVENT_BYTES - 2];
    uint32_t count;
} matchwire_text;

static __attribute__((unused, noinline)) void matchwire_spell(matchwire_text *text, char letter) {
    if (letter) text->letters[text->count++] = letter;
    if (text->count == sizeof text->letters || (!letter && text->count)) {
        matchwire_tell(MATCHWIRE_PRINTED, text, sizeof text->mark + text->count);
        text->count = 0;
    }
}

/* To the owner's standard output. It knows %d, %u, %x, %c and %s of 32 bits, and ignores widths.
 * From any other on, it prints the format as it stands. */
static __attribute__((unused, cold)) void matchwire_printf(const char *format, ...) {
    matchwire_text text = {.mark = (uint16_t)matchwire_job->time};
    va_list values;
    va_start(values, format);
    for (; *format; format++) {
        char kind = *format == '%' && format[1] ? *++format : 0;
        while ((kind == 'l' || (kind >= '0' && kind <= '9')) && format[1]) kind = *++format;
        if (kind == 's') {
            for (const char *at = va_arg(values, const char *); *at; at++) matchwire_spell(&text, *at);
        } else if (kind == 'c') {
            matchwire_spell(&text, (char)va_arg(values, int));
        } else if (kind == 'd' || kind == 'u' || kind == 'x') {
            uint32_t number = va_arg(values, uint32_t), base = kind == 'x' ? 16 : 10, place = 1;
            if (kind == 'd' && number >> 31) matchwire_spell(&text, '-'), number = -number;
            while (number / place >= base) place *= base;
            for (; place; place /= base) {
                uint32_t digit = number / place % base;
                matchwire_spell(&text, (char)(digit + (digit < 10 ? '0' : 'a' - 10)));
            }
        } else {
            if (kind && kind != '%') {
                for (matchwire_spell(&text, '%'); format[1]; format++) matchwire_spell(&text, *format);
            }
            matchwire_spell(&text, *format);
        }
    }
    va_end(values);
    matchwire_spell(&text, 0);
}

void *memcpy(void *to, const void *from, size_t bytes);
void *memset(void *to, int byte, size_t bytes);
int memcmp(const void *left, const void *right, size_t bytes);

/* ---- The program ---- */

typedef void matchwire_function(matchwire_packet *packet);

/* The host reads the state by this job: pieces of 20 bytes, each after its offset. */
MATCHWIRE_INLINE void matchwire_show_state(const matchwire_packet *query) {
    matchwire_await_elders();
    for (uint32_t at = query->offset, end = at + query->bytes; at < end;) {
        MATCHWIRE_REGISTERS[1] = at;
        uint32_t n = 2;
        for (; n < 7 && at < end; at += 4) MATCHWIRE_REGISTERS[n++] = *(uint32_t *)(0x20000000 + at);
        matchwire_store(0, MATCHWIRE_DO_TELL | 4 * (n - 1) << 5 | MATCHWIRE_STATE << 17);
    }
}

MATCHWIRE_INLINE void matchwire_dispatch(matchwire_function *header, matchwire_function *payload,
                                         matchwire_function *completion) {
    matchwire_packet *packet = matchwire_job;
    if (__builtin_expect(packet->kind != MATCHWIRE_ENQUEUED, 0)) {
        if (packet->kind > MATCHWIRE_OUTGOING) {
            matchwire_show_state(packet);
            return;
        }
        if (packet->kind == MATCHWIRE_REPLIED && packet->tag-- == 0) {
            MATCHWIRE_REGISTERS[1] = packet->refusal;
            matchwire_store(0, MATCHWIRE_DO_TELL | 4 << 5 | MATCHWIRE_REFUSED << 17);
            return;
        }
        if (packet->kind == MATCHWIRE_REPLIED && packet->last) matchwire_add(&matchwire_gets, -1u);
        /* The shortest writes come in the value. */
        if (packet->kind == MATCHWIRE_WRITTEN && packet->bytes == 0) {
            packet->bytes = (uint16_t)packet->length;
            __builtin_memcpy(packet->words, &packet->value, sizeof packet->value);
        }
    }
    if (header && packet->first) {
        header(packet);
        matchwire_store(MATCHWIRE_HEADER_DONE, 0);
    } else if (header) {
        matchwire_store(MATCHWIRE_AWAIT_HEADER, 0);
    }
    if (payload) payload(packet);
    if (completion && packet->last) {
        matchwire_await_elders();
        completion(packet);
    }
}

/* Ends a handler's source. Any of the three may be NULL.
 *
 * `header` runs for a message's first packet. `payload` then runs for every packet, on many cores
 * at once. `completion` runs for the last, once all the others are done. */
#define MATCHWIRE_HANDLERS(header, payload, completion)                                          \
    __asm__(".pushsection .matchwire.start, \"ax\"\n.globl _start\n_start: lui sp, 0x10002\n"    \
            ".popsection");                                                                      \
    __attribute__((used)) uint32_t matchwire_gets;                                               \
    __attribute__((section(".matchwire.main"), noreturn, used)) void matchwire_main(void) {      \
        matchwire_dispatch(header, payload, completion);                                         \
        __asm__ volatile("ecall" ::: "memory");                                                  \
        __builtin_unreachable();                                                                 \
    }                                                                                            \
    void *memcpy(void *to, const void *from, size_t bytes) {                                     \
        volatile uint8_t *at = to;                                                               \
        for (size_t n = 0; n < bytes; n++) at[n] = ((const uint8_t *)from)[n];                   \
        return to;                                                                               \
    }                                                                                            \
    void *memset(void *to, int byte, size_t bytes) {                                             \
        volatile uint8_t *at = to;                                                               \
        for (size_t n = 0; n < bytes; n++) at[n] = (uint8_t)byte;                                \
        return to;                                                                               \
    }                                                                                            \
    int memcmp(const void *left, const void *right, size_t bytes) {                              \
        const uint8_t *a = left, *b = right;                                                     \
        for (size_t n = 0; n < bytes; n++)                                                       \
            if (a[n] != b[n]) return a[n] - b[n];                                                \
        return 0;                                                                                \
    }

#endif
