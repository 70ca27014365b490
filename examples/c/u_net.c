/* U-Net: a message of each kind goes to the next node, on the card and then emulated.
 *
 *     matchwire cc -o u_net examples/c/u_net.c
 *     matchwire run -n 4 ./u_net
 */
#include "example.h"
#include <matchwire_unet.h>
#include <string.h>

enum { BUFFER = 0, LANDING = MATCHWIRE_MESSAGE_BYTES, LONG_BYTES = 10000 };

static int rank, size;

static void pass_on(matchwire_unet *unet, uint8_t number)
{
    static unsigned char sent[LONG_BYTES], expected[LONG_BYTES];
    matchwire_peer next = {(rank + 1) % size, number}, last = {(rank + size - 1) % size, number};
    for (int i = 0; i < LONG_BYTES; i++) {
        sent[i] = i % 251 + rank;
        expected[i] = i % 251 + last.node;
    }

    matchwire_unet_endpoint *endpoint;
    void *memory;
    TRY(matchwire_unet_open(unet, number, LANDING + LONG_BYTES, &endpoint, &memory));
    const unsigned char *segment = memory;
    TRY(matchwire_unet_connect(endpoint, next));
    TRY(matchwire_unet_connect(endpoint, last));
    TRY(matchwire_unet_give_buffer(endpoint, BUFFER));
    TRY(matchwire_unet_allow_direct_access(endpoint));
    TRY(matchwire_barrier());

    TRY(matchwire_unet_send(endpoint, next, sent, 8));
    TRY(matchwire_unet_send(endpoint, next, sent, 1000));
    TRY(matchwire_unet_deposit(endpoint, next, LANDING, sent, LONG_BYTES));

    matchwire_unet_descriptor come;
    TRY(matchwire_unet_receive(endpoint, &come));
    EXPECT(come.from.node == last.node && come.from.endpoint == number);
    EXPECT(come.kind == MATCHWIRE_UNET_SMALL && come.bytes == 8);
    EXPECT(!memcmp(come.short_message, expected, come.bytes));
    TRY(matchwire_unet_receive(endpoint, &come));
    EXPECT(come.kind == MATCHWIRE_UNET_BUFFER && come.bytes == 1000);
    EXPECT(!memcmp(segment + come.offset, expected, come.bytes));
    TRY(matchwire_unet_receive(endpoint, &come));
    EXPECT(come.kind == MATCHWIRE_UNET_DEPOSITED && come.bytes == LONG_BYTES);
    EXPECT(!memcmp(segment + come.offset, expected, come.bytes));

    TRY(matchwire_barrier());
    TRY(matchwire_unet_close(endpoint));
}

int main(void)
{
    matchwire_unet *unet;
    TRY(matchwire_attach(&rank, &size));
    TRY(matchwire_unet_start(0, &unet));
    pass_on(unet, 0);
    pass_on(unet, 7);
    TRY(matchwire_unet_stop(unet));
    TRY(matchwire_detach());
    if (rank == 0)
        puts("ok");
    return 0;
}
