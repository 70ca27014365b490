/* Multiplies each word of a message by its argument and adds the first word of its state, on the way
 * out or in. `make handlers` builds scale.bin from it. */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;

struct local {
    u16 bytes, peer;
    u8 kind, rest_of_word[3];
    u32 offset, rest_of_job[5];
    u32 factor, other_arguments[7];
    u32 payload[512];
};

#define LOCAL ((volatile struct local *)0x10000000)
#define STATE ((volatile u32 *)0x20000000)
#define CORE ((volatile u32 *)0x50000000)

enum { ORDER = 0, ORDER_OFFSET = 2, AWAIT_TRANSFERS = 12 };
enum { READ = 0, WRITE = 1, SUPPLY = 7, BYTES_SHIFT = 5, LOCAL_SHIFT = 19 };
enum { SENDING = 4, PAYLOAD = 64 };

__attribute__((noreturn)) void _start(void) {
    const u32 bytes = LOCAL->bytes, whole_payload = bytes << BYTES_SHIFT | PAYLOAD << LOCAL_SHIFT;
    const int is_sending = LOCAL->kind == SENDING;
    CORE[ORDER_OFFSET] = LOCAL->offset;
    if (is_sending) {
        CORE[ORDER] = READ | whole_payload;
        CORE[AWAIT_TRANSFERS] = 0;
    }
    for (u32 i = 0; i < bytes / 4; i++) LOCAL->payload[i] = LOCAL->payload[i] * LOCAL->factor + *STATE;
    CORE[ORDER] = (is_sending ? SUPPLY : WRITE) | whole_payload;
    __asm__ volatile("ecall");
    __builtin_unreachable();
}
