/* Gathers or scatters one packet of a strided message. `make handlers` builds strided.bin from it.
 * docs/registers.md has the records: HandlerJob, HandlerOrder and CoreRegister. */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;

struct local {
    u16 bytes, peer;
    u8 kind, rest_of_word[3];
    u32 offset, rest_of_job[5];
    /* The arguments. Offsets are in the region, and a stride may be negative. */
    u32 first, block, stride;
};

#define LOCAL ((const struct local *)0x10000000)
#define CORE ((volatile u32 *)0x50000000)

enum { ORDER = 0, ORDER_OFFSET = 2, AWAIT_TRANSFERS = 12 };
enum { READ = 0, WRITE = 1, SUPPLY = 7, BYTES_SHIFT = 5, LOCAL_SHIFT = 19 };
enum { RECEIVED = 3, SENDING = 4, PAYLOAD = 64 };

__attribute__((noreturn)) void _start(void) {
    const u32 block = LOCAL->block, stride = LOCAL->stride, bytes = LOCAL->bytes;
    const int is_sending = LOCAL->kind == SENDING;
    /* A late reply to the attachment's last user is no part of the message. */
    u32 left = is_sending || LOCAL->kind == RECEIVED ? bytes : 0;
    u32 index = LOCAL->offset / block, within = LOCAL->offset - index * block;
    u32 start = LOCAL->first + index * stride;
    u32 order = (is_sending ? READ : WRITE) | PAYLOAD << LOCAL_SHIFT;

    for (; left > 0; start += stride, within = 0) {
        u32 piece = block - within < left ? block - within : left;
        CORE[ORDER_OFFSET] = start + within;
        CORE[ORDER] = order | piece << BYTES_SHIFT;
        order += piece << LOCAL_SHIFT;
        left -= piece;
    }
    if (is_sending) {
        CORE[AWAIT_TRANSFERS] = 0;
        CORE[ORDER] = SUPPLY | bytes << BYTES_SHIFT | PAYLOAD << LOCAL_SHIFT;
    }
    __asm__ volatile("ecall");
    __builtin_unreachable();
}
