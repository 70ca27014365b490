/* TCP and UDP between the nodes of a job, for C. The link loses nothing.
 * Results are as in matchwire.h. Call matchwire_attach first, and stay in that thread.
 *
 * A socket is a number that its stack gives, and no file descriptor. Sockets move only inside
 * calls on their stack, so a node in a barrier answers no connection. */
#ifndef MATCHWIRE_IP_H
#define MATCHWIRE_IP_H

#include "matchwire.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct matchwire_ip matchwire_ip;

typedef struct {
    uint16_t node;
    uint16_t port; /* from 1 on */
} matchwire_ip_address;

/* Every node opens at once, with the number of a free endpoint. */
int matchwire_ip_open(uint8_t number, matchwire_ip **ip);
/* Resets the connections that are still open, and waits until all that was sent has left. */
int matchwire_ip_close(matchwire_ip *ip);
/* Moves all sockets, and says whether a receive on this one would return at once. */
int matchwire_ip_poll(matchwire_ip *ip, int socket, int *ready);

/* A datagram for a port with no socket is dropped, and its receiver prints a warning. */
enum { MATCHWIRE_DATAGRAM_BYTES = 65507 };
int matchwire_udp_open(matchwire_ip *ip, uint16_t port, int *socket);
int matchwire_udp_close(matchwire_ip *ip, int socket);
int matchwire_udp_send(matchwire_ip *ip, int socket, matchwire_ip_address to, const void *data,
                       size_t bytes);
/* Waits for a datagram. One that is longer than `room` fails the call, sets `bytes`, and stays.
 * `from` may be NULL. */
int matchwire_udp_receive(matchwire_ip *ip, int socket, void *into, size_t room, size_t *bytes,
                          matchwire_ip_address *from);

/* Neither waits: the first send or receive does, and fails if nobody listened. A listening socket
 * becomes one connection, so listen once for each. Each way has a buffer of 1 byte to 1 GiB. */
int matchwire_tcp_listen(matchwire_ip *ip, uint16_t port, size_t buffer_bytes, int *socket);
int matchwire_tcp_connect(matchwire_ip *ip, matchwire_ip_address to, size_t buffer_bytes,
                          int *socket);
/* Waits until all has left. The far node holds 63 KiB that its socket has not taken. */
int matchwire_tcp_send(matchwire_ip *ip, int socket, const void *data, size_t bytes);
/* Waits for a byte at least. `bytes` is 0 once the far end has shut down and all is read. */
int matchwire_tcp_receive(matchwire_ip *ip, int socket, void *into, size_t room, size_t *bytes);
/* Ends this side's sending. */
int matchwire_tcp_shutdown(matchwire_ip *ip, int socket);
/* Shuts down, waits until the far end has too or has reset, and discards what is unread. Nodes that
 * close several sockets in different orders must shut them all down first. */
int matchwire_tcp_close(matchwire_ip *ip, int socket);

#ifdef __cplusplus
}
#endif

#endif
