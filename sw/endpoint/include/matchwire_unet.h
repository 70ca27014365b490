/* U-Net, for C: endpoints with a segment, channels, and queues of receives and free buffers.
 * Results are as in matchwire.h. Call matchwire_attach first, and stay in that thread. */
#ifndef MATCHWIRE_UNET_H
#define MATCHWIRE_UNET_H

#include "matchwire.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The service that opens endpoints. A node needs one. If `interrupting`, their waits sleep. */
typedef struct matchwire_unet matchwire_unet;
int matchwire_unet_start(int interrupting, matchwire_unet **unet);
/* Endpoints that are still open go on. */
int matchwire_unet_stop(matchwire_unet *unet);

/* Numbers 0 and 1 are the card's. The others are emulated, and share the card's endpoint 2.
 * A segment has less than 4 GiB, and `segment` may be NULL. */
typedef struct matchwire_unet_endpoint matchwire_unet_endpoint;
int matchwire_unet_open(matchwire_unet *unet, uint8_t number, size_t bytes,
                        matchwire_unet_endpoint **endpoint, void **segment);
/* Flushes, and frees the segment. */
int matchwire_unet_close(matchwire_unet_endpoint *endpoint);

/* A channel is known by its far end, which must connect too. */
int matchwire_unet_connect(matchwire_unet_endpoint *endpoint, matchwire_peer far_end);
int matchwire_unet_disconnect(matchwire_unet_endpoint *endpoint, matchwire_peer far_end);
/* Adds MATCHWIRE_MESSAGE_BYTES of the segment to the free queue. */
int matchwire_unet_give_buffer(matchwire_unet_endpoint *endpoint, size_t offset);
/* Lets the far ends of its channels deposit anywhere in the segment. */
int matchwire_unet_allow_direct_access(matchwire_unet_endpoint *endpoint);

/* A message has MATCHWIRE_MESSAGE_BYTES at most, and needs a free buffer if it has more than
 * MATCHWIRE_SHORT_BYTES. A deposit has any length, and goes to an offset in the far segment.
 * Leave data that lies in this segment alone until a flush. What finds no room is dropped. */
int matchwire_unet_send(matchwire_unet_endpoint *endpoint, matchwire_peer to, const void *data,
                        size_t bytes);
int matchwire_unet_deposit(matchwire_unet_endpoint *endpoint, matchwire_peer to, size_t offset,
                           const void *data, size_t bytes);
/* Tells of what a card has dropped. What emulation drops is in its receiver's `refused`. */
int matchwire_unet_flush(matchwire_unet_endpoint *endpoint);
int matchwire_unet_count(matchwire_unet_endpoint *endpoint, matchwire_counts *counts);

enum {
    MATCHWIRE_UNET_NOTHING,
    MATCHWIRE_UNET_SMALL,    /* in `short_message` */
    MATCHWIRE_UNET_BUFFER,   /* in a free buffer, which is the program's again */
    MATCHWIRE_UNET_DEPOSITED /* where its sender put it */
};
typedef struct {
    int kind;
    matchwire_peer from;
    size_t offset; /* in the segment */
    size_t bytes;
    unsigned char short_message[MATCHWIRE_SHORT_BYTES];
} matchwire_unet_descriptor;

/* Returns at once, perhaps with MATCHWIRE_UNET_NOTHING. */
int matchwire_unet_poll(matchwire_unet_endpoint *endpoint, matchwire_unet_descriptor *descriptor);
int matchwire_unet_receive(matchwire_unet_endpoint *endpoint,
                           matchwire_unet_descriptor *descriptor);

#ifdef __cplusplus
}
#endif

#endif
