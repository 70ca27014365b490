/* The card's user endpoints, for C. Build with `matchwire cc`, and start with `matchwire run`.
 * The endpoint guide has the meaning of each call; they are those of the Rust crate.
 *
 * A function that returns int gives 0 for success, one of the refusals below, or MATCHWIRE_FAILED.
 * Use an endpoint from one thread at a time. */
#ifndef MATCHWIRE_H
#define MATCHWIRE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    MATCHWIRE_FAILED = -1,
    MATCHWIRE_WRONG_TOKEN = 1,
    MATCHWIRE_MALFORMED,
    MATCHWIRE_CLOSED_CHANNEL,
    MATCHWIRE_WRONG_KEY,
    MATCHWIRE_OUT_OF_BOUNDS,
    MATCHWIRE_MISALIGNED,
    MATCHWIRE_QUEUE_FULL,
    MATCHWIRE_NO_BUFFER,
    MATCHWIRE_BROKEN_WINDOW
};
/* The cause and cure of this thread's last failure or refusal. The text stays valid for good. */
const char *matchwire_error(void);

/* With MPI, attach after MPI_Init and detach before MPI_Finalize. Every node calls these. */
int matchwire_attach(int *rank, int *size);
int matchwire_barrier(void);
int matchwire_detach(void);

typedef struct matchwire_endpoint matchwire_endpoint;
/* An access on its way. Each one that a call gives must go to matchwire_wait, once. */
typedef struct matchwire_ticket matchwire_ticket;

typedef struct {
    uint16_t node;
    uint8_t endpoint;
} matchwire_peer;

/* Privileged. With this size the segment is the whole address space, and offsets are addresses:
 * U-Net's direct access. An address that is not mapped then ends the job. */
#define MATCHWIRE_ADDRESS_SPACE SIZE_MAX
int matchwire_open(uint8_t number, size_t bytes, matchwire_endpoint **endpoint, void **segment);
/* Waits for the endpoint's accesses, and frees its segment. It prints and gives a refusal that no
 * wait or flush has heard of; detaching or ending with the endpoint open prints that too. */
int matchwire_close(matchwire_endpoint *endpoint);
int matchwire_connect(matchwire_endpoint *endpoint, matchwire_peer peer);
int matchwire_disconnect(matchwire_endpoint *endpoint, matchwire_peer peer);

/* An endpoint's own tables. */
enum { MATCHWIRE_READABLE = 1, MATCHWIRE_WRITABLE = 2 };
enum { MATCHWIRE_MESSAGE_BYTES = 2048, MATCHWIRE_SHORT_BYTES = 32 };
int matchwire_expose(matchwire_endpoint *endpoint, uint8_t slot, size_t offset, size_t bytes,
                     uint32_t key, int rights);
int matchwire_set_register(matchwire_endpoint *endpoint, uint8_t slot, uint8_t reg, uint32_t value);
int matchwire_open_queue(matchwire_endpoint *endpoint, uint8_t queue, size_t capacity,
                         int interrupting);
int matchwire_give_buffer(matchwire_endpoint *endpoint, size_t offset, matchwire_ticket **ticket);
int matchwire_moderate(matchwire_endpoint *endpoint, uint8_t arrivals, uint64_t delay_ns);

/* Where an access goes. Fields that are zero ask for nothing. */
enum { MATCHWIRE_ABSOLUTE, MATCHWIRE_RELATIVE, MATCHWIRE_DEPOSIT, MATCHWIRE_TALLY };
typedef struct {
    matchwire_peer peer;
    uint8_t slot;
    uint8_t addressing;
    uint8_t reg;
    uint8_t queue; /* to notify */
    uint32_t key;
    uint32_t advance;
    uint32_t tag;
    size_t offset;
} matchwire_place;

enum {
    MATCHWIRE_ADD,
    MATCHWIRE_MIN,
    MATCHWIRE_MAX,
    MATCHWIRE_SWAP,
    MATCHWIRE_COMPARE_SWAP,
    MATCHWIRE_AND,
    MATCHWIRE_OR,
    MATCHWIRE_XOR
};
enum { MATCHWIRE_I32, MATCHWIRE_U32, MATCHWIRE_F32, MATCHWIRE_I64, MATCHWIRE_U64, MATCHWIRE_F64 };

/* The four primitives. Data in the segment may go by DMA, so leave it alone until the access is
 * over. `into` must lie there. `ticket` may be NULL, and matchwire_flush then tells of a refusal.
 * Accesses to one peer keep their order, except that a write that notifies nobody may pass a read. */
int matchwire_write(matchwire_endpoint *endpoint, const matchwire_place *to, const void *data,
                    size_t bytes, matchwire_ticket **ticket);
int matchwire_read(matchwire_endpoint *endpoint, const matchwire_place *from, void *into,
                   size_t bytes, matchwire_ticket **ticket);
int matchwire_atomic(matchwire_endpoint *endpoint, const matchwire_place *at, int update, int type,
                     uint64_t operand_bits, uint64_t expected_bits, matchwire_ticket **ticket);
int matchwire_enqueue(matchwire_endpoint *endpoint, matchwire_peer to, uint8_t queue,
                      uint64_t value, const void *data, size_t bytes, matchwire_ticket **ticket);
/* `old` may be NULL. It gets what an atomic's element or a place's register held. */
int matchwire_wait(matchwire_endpoint *endpoint, matchwire_ticket *ticket, uint64_t *old);
int matchwire_flush(matchwire_endpoint *endpoint);

enum { MATCHWIRE_NOTHING, MATCHWIRE_WRITTEN, MATCHWIRE_READ, MATCHWIRE_UPDATED, MATCHWIRE_ENQUEUED };
typedef struct {
    int kind;
    matchwire_peer from;
    uint8_t slot;
    uint8_t reg;
    size_t offset; /* in the slot, or of a message's buffer in the segment */
    size_t bytes;
    uint64_t value;
    unsigned char short_message[MATCHWIRE_SHORT_BYTES];
} matchwire_arrival;

/* MATCHWIRE_POLL returns at once, perhaps with MATCHWIRE_NOTHING. */
enum { MATCHWIRE_POLL, MATCHWIRE_SPIN, MATCHWIRE_BLOCK };
int matchwire_receive(matchwire_endpoint *endpoint, uint8_t queue, int how,
                      matchwire_arrival *arrival);
/* Polls a word of the segment. Unlike a loop of plain loads, it keeps MPI going meanwhile. */
int matchwire_await_change(matchwire_endpoint *endpoint, const uint64_t *word, uint64_t seen);
/* Stands for computing that takes so long, with interrupts enabled. */
int matchwire_compute(matchwire_endpoint *endpoint, uint64_t ns,
                      void (*handler)(matchwire_endpoint *, void *), void *argument);

typedef struct {
    uint64_t faults, refused, interrupts, inline_bytes, copied_bytes;
} matchwire_counts;
int matchwire_count(matchwire_endpoint *endpoint, matchwire_counts *counts);

/* Programs on the card, from `matchwire handler-cc`. The handler guide explains these calls. */
typedef struct matchwire_handler matchwire_handler;
typedef struct {
    uint16_t node;
    size_t bytes;
    unsigned char data[24];
} matchwire_completion;

/* Its region is so many bytes of the segment. It may have eight arguments. */
int matchwire_load(matchwire_endpoint *endpoint, const char *file, size_t offset, size_t bytes,
                   const uint32_t *arguments, size_t count, matchwire_handler **handler);
/* Detaches it and waits for its jobs. Its endpoint stays open until then. */
int matchwire_unload(matchwire_handler *handler);
int matchwire_attach_queue(matchwire_endpoint *endpoint, matchwire_handler *handler, uint8_t queue);
int matchwire_attach_slot(matchwire_endpoint *endpoint, matchwire_handler *handler, uint8_t slot,
                          size_t bytes, uint32_t key);
/* Runs it on the way out, for each 2,048 of these bytes. */
int matchwire_process(matchwire_handler *handler, matchwire_peer to, size_t offset, size_t bytes,
                      uint64_t value);
/* The number by which handlers know a node. */
int matchwire_network_address(matchwire_endpoint *endpoint, uint16_t node, uint32_t *address);
/* These three fail once for a job that has failed. A flush waits for every job so far. */
int matchwire_flush_handler(matchwire_handler *handler);
int matchwire_wait_handler(matchwire_handler *handler, matchwire_completion *completion);
int matchwire_poll_handler(matchwire_handler *handler, matchwire_completion *completion,
                           int *has_come);
/* Part of a global variable. Set whole words of 8 bytes, or up to the variable's end. */
int matchwire_set_variable(matchwire_handler *handler, const char *name, size_t offset,
                           const void *from, size_t bytes);
int matchwire_get_variable(matchwire_handler *handler, const char *name, size_t offset, void *into,
                           size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
