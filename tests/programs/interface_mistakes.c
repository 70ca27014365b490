/* Mistakes with the interfaces' headers, between two nodes, and the calls that no example makes.
 * The argument names the part to run. */

#include "check.h"
#include <matchwire_active.h>
#include <matchwire_ip.h>
#include <matchwire_split_c.h>
#include <matchwire_unet.h>

#define OK(call) CHECK((call) == 0)
#define FAILS(call, phrase) CHECK((call) == MATCHWIRE_FAILED && strstr(matchwire_error(), phrase))

enum { SEGMENT = 4096, PORT = 7 };

static unsigned char sent[70000], received[70000];
static int other;
static matchwire_active_call request, reply;

static void on_request(matchwire_active *port, const matchwire_active_message *come, void *count) {
    CHECK(come->node == other && come->arguments[3] == 4);
    FAILS(matchwire_active_request(port, other, &request), "only reply");
    FAILS(matchwire_active_poll(port), "only reply");
    FAILS(matchwire_active_close(port), "only reply");
    FAILS(matchwire_active_reply(port, NULL), "null");
    FAILS(matchwire_active_reply(port, &request), "on_reply");
    OK(matchwire_active_reply(port, &reply));
    FAILS(matchwire_active_reply(port, &reply), "already");
    ++*(int *)count;
}

static void on_reply(matchwire_active *port, const matchwire_active_message *come, void *count) {
    CHECK(come->arguments[3] == 8);
    FAILS(matchwire_active_reply(port, &reply), "only a request's handler");
    ++*(int *)count;
}

static void active(void) {
    matchwire_active *port;
    void *memory;
    int requests = 0, replies = 0;
    FAILS(matchwire_active_open(0, SEGMENT, 0, NULL, NULL), "null");
    FAILS(matchwire_active_open(9, SEGMENT, 0, &port, NULL), "at most 2");
    FAILS(matchwire_active_open(0, MATCHWIRE_ADDRESS_SPACE, 0, &port, NULL), "at most");
    OK(matchwire_active_open(0, SEGMENT, 1, &port, &memory));
    unsigned char *segment = memory;
    fill(segment, 100, rank);
    FAILS(matchwire_active_request(port, other, &request), "on_request");
    FAILS(matchwire_active_on_request(port, NULL, NULL, &request.handler), "null");
    FAILS(matchwire_active_on_reply(port, on_reply, NULL, NULL), "null");
    OK(matchwire_active_on_request(port, on_request, &requests, &request.handler));
    OK(matchwire_active_on_reply(port, on_reply, &replies, &reply.handler));
    request.arguments[3] = 4;
    reply.arguments[3] = 8;

    FAILS(matchwire_active_request(NULL, other, &request), "null");
    FAILS(matchwire_active_request(port, other, NULL), "null");
    FAILS(matchwire_active_request(port, other, &reply), "on_request");
    FAILS(matchwire_active_request(port, other, &(matchwire_active_call){99, {0}}), "on_request");
    FAILS(matchwire_active_request(port, 2, &request), "a node is 2");
    FAILS(matchwire_active_reply(port, &reply), "only a request's handler");
    FAILS(matchwire_active_store(port, other, 0, NULL, 1, &request), "null");
    FAILS(matchwire_active_store(port, 2, 0, sent, 1, &request), "a node is 2");
    CHECK(matchwire_active_store(port, other, 1, sent, SEGMENT, &request) ==
          MATCHWIRE_OUT_OF_BOUNDS);
    FAILS(matchwire_active_get(port, other, 0, received, 1), "segment");
    FAILS(matchwire_active_serve_until(port, NULL, NULL), "null");
    FAILS(matchwire_active_close(NULL), "null");

    OK(matchwire_barrier());
    OK(matchwire_active_request(port, other, &request));
    OK(matchwire_active_compute(port, 50000));
    CHECK(requests == 1 && replies == 1);
    OK(matchwire_barrier());
    for (int i = 0; i < 20; i++) OK(matchwire_active_request(port, other, &request));
    while (replies < 21) OK(matchwire_active_poll(port));
    OK(matchwire_active_get(port, other, 0, segment + 100, 100));
    OK(matchwire_active_flush(port));
    CHECK(holds(segment + 100, 100, other));
    OK(matchwire_active_barrier(port));
    CHECK(requests == 21 && replies == 21);
    OK(matchwire_active_close(port));
}

static void split_c(void) {
    matchwire_split_c *space, *second;
    matchwire_global first = {other, 0}, end = {other, SEGMENT};
    void *segment;
    FAILS(matchwire_split_c_open(0, SEGMENT, NULL, NULL), "null");
    OK(matchwire_split_c_open(0, SEGMENT, &space, &segment));
    FAILS(matchwire_split_c_open(0, SEGMENT, &second, NULL), "open already");
    FAILS(matchwire_split_c_put(NULL, first, sent, 1), "null");
    FAILS(matchwire_split_c_put(space, first, NULL, 1), "null");
    FAILS(matchwire_split_c_put(space, (matchwire_global){2, 0}, sent, 1), "a node is 2");
    FAILS(matchwire_split_c_put(space, (matchwire_global){0, SIZE_MAX}, sent, 1), "an offset");
    CHECK(matchwire_split_c_put(space, first, segment, SEGMENT + 1) == MATCHWIRE_OUT_OF_BOUNDS);
    FAILS(matchwire_split_c_get(space, first, NULL, 1), "segment");
    FAILS(matchwire_split_c_get(space, first, segment, SIZE_MAX), "segment");
    OK(matchwire_split_c_get(space, end, segment, 1));
    CHECK(matchwire_split_c_sync(space) == MATCHWIRE_OUT_OF_BOUNDS);
    OK(matchwire_split_c_barrier(space));
    OK(matchwire_split_c_put(space, (matchwire_global){rank, SEGMENT}, sent, 1));
    CHECK(matchwire_split_c_close(space) == MATCHWIRE_OUT_OF_BOUNDS);
    FAILS(matchwire_split_c_close(NULL), "null");
}

static void u_net_endpoint(matchwire_unet *unet, uint8_t number) {
    matchwire_unet_endpoint *endpoint, *second;
    matchwire_unet_descriptor come;
    matchwire_counts counts;
    matchwire_peer to = {other, number};
    FAILS(matchwire_unet_open(NULL, number, SEGMENT, &endpoint, NULL), "null");
    FAILS(matchwire_unet_open(unet, number, SIZE_MAX, &endpoint, NULL), "at most");
    OK(matchwire_unet_open(unet, number, 0, &endpoint, NULL));
    OK(matchwire_unet_close(endpoint));
    OK(matchwire_unet_open(unet, number, SEGMENT, &endpoint, NULL));
    FAILS(matchwire_unet_open(unet, number, SEGMENT, &second, NULL), "open already");
    CHECK(matchwire_unet_send(endpoint, to, sent, 1) == MATCHWIRE_CLOSED_CHANNEL);
    FAILS(matchwire_unet_connect(endpoint, (matchwire_peer){2, number}), "a node is 2");
    OK(matchwire_unet_connect(endpoint, to));
    FAILS(matchwire_unet_send(NULL, to, sent, 1), "null");
    FAILS(matchwire_unet_send(endpoint, to, NULL, 1), "null");
    FAILS(matchwire_unet_send(endpoint, to, sent, MATCHWIRE_MESSAGE_BYTES + 1), "at most 2048");
    FAILS(matchwire_unet_deposit(endpoint, to, SIZE_MAX, sent, 1), "at most");
    CHECK(matchwire_unet_give_buffer(endpoint, SIZE_MAX) != 0);
    FAILS(matchwire_unet_receive(endpoint, NULL), "null");
    FAILS(matchwire_unet_count(endpoint, NULL), "null");
    OK(matchwire_unet_poll(endpoint, &come));
    CHECK(come.kind == MATCHWIRE_UNET_NOTHING);
    OK(matchwire_barrier());

    /* The first finds no buffer, which only a card tells its sender. */
    OK(matchwire_unet_send(endpoint, to, sent, 100));
    CHECK(matchwire_unet_flush(endpoint) == (number < 2 ? MATCHWIRE_NO_BUFFER : 0));
    OK(matchwire_unet_send(endpoint, to, NULL, 0));
    while (come.kind == MATCHWIRE_UNET_NOTHING) OK(matchwire_unet_poll(endpoint, &come));
    CHECK(come.kind == MATCHWIRE_UNET_SMALL && come.bytes == 0);
    OK(matchwire_unet_count(endpoint, &counts));
    CHECK(counts.refused == 1);
    OK(matchwire_barrier());
    OK(matchwire_unet_disconnect(endpoint, to));
    CHECK(matchwire_unet_disconnect(endpoint, to) == MATCHWIRE_CLOSED_CHANNEL);
    OK(matchwire_unet_close(endpoint));
}

static void u_net(void) {
    matchwire_unet *unet;
    FAILS(matchwire_unet_start(0, NULL), "null");
    OK(matchwire_unet_start(1, &unet));
    u_net_endpoint(unet, 1);
    u_net_endpoint(unet, 255);
    OK(matchwire_unet_stop(unet));
    FAILS(matchwire_unet_stop(NULL), "null");
}

static void udp(void) {
    enum { MOST = MATCHWIRE_DATAGRAM_BYTES };
    matchwire_ip *ip;
    matchwire_ip_address to = {other, PORT}, from;
    int socket, second, ready;
    size_t bytes;
    FAILS(matchwire_ip_open(0, NULL), "null");
    OK(matchwire_ip_open(0, &ip));
    FAILS(matchwire_udp_open(ip, 0, &socket), "port 0");
    FAILS(matchwire_udp_open(ip, PORT, NULL), "null");
    OK(matchwire_udp_open(ip, PORT, &socket));
    FAILS(matchwire_udp_open(ip, PORT, &second), "already");
    FAILS(matchwire_udp_send(ip, 0, to, sent, 1), "not open");
    FAILS(matchwire_udp_send(ip, socket, to, NULL, 1), "null");
    FAILS(matchwire_udp_send(ip, socket, to, sent, MOST + 1), "at most 65507");
    FAILS(matchwire_udp_send(ip, socket, (matchwire_ip_address){2, PORT}, sent, 1), "a node is 2");
    FAILS(matchwire_udp_send(ip, socket, (matchwire_ip_address){0, 0}, sent, 1), "port 0");
    FAILS(matchwire_udp_receive(ip, socket, NULL, 1, &bytes, NULL), "null");
    FAILS(matchwire_udp_receive(ip, socket, received, SIZE_MAX, &bytes, NULL), "at most");
    FAILS(matchwire_tcp_send(ip, socket, sent, 1), "other protocol");
    FAILS(matchwire_tcp_close(ip, socket), "other protocol");
    OK(matchwire_ip_poll(ip, socket, &ready));
    CHECK(!ready);
    OK(matchwire_barrier());

    OK(matchwire_udp_send(ip, socket, to, NULL, 0));
    OK(matchwire_udp_send(ip, socket, to, sent, 5));
    OK(matchwire_udp_send(ip, socket, to, sent, MOST));
    while (!ready) OK(matchwire_ip_poll(ip, socket, &ready));
    OK(matchwire_udp_receive(ip, socket, NULL, 0, &bytes, &from));
    CHECK(bytes == 0 && from.node == other && from.port == PORT);
    FAILS(matchwire_udp_receive(ip, socket, received, 4, &bytes, NULL), "is 5");
    OK(matchwire_udp_receive(ip, socket, received, bytes, &bytes, NULL));
    OK(matchwire_udp_receive(ip, socket, received, MOST, &bytes, NULL));
    CHECK(bytes == MOST && holds(received, MOST, other));

    OK(matchwire_udp_close(ip, socket));
    OK(matchwire_udp_open(ip, PORT, &second));
    FAILS(matchwire_udp_close(ip, socket), "not open");
    OK(matchwire_barrier());
    OK(matchwire_ip_close(ip));
    FAILS(matchwire_ip_close(NULL), "null");
}

/* From node 1 to node 0. */
static int stream(matchwire_ip *ip) {
    int socket;
    if (rank == 0) OK(matchwire_tcp_listen(ip, PORT, 100, &socket));
    OK(matchwire_barrier());
    if (rank == 1) OK(matchwire_tcp_connect(ip, (matchwire_ip_address){0, PORT}, 100, &socket));
    return socket;
}

static void tcp(void) {
    matchwire_ip *ip;
    matchwire_ip_address own = {rank, PORT};
    int socket;
    size_t bytes, total = 0;
    OK(matchwire_ip_open(0, &ip));
    FAILS(matchwire_tcp_listen(ip, 0, 100, &socket), "port 0");
    FAILS(matchwire_tcp_listen(ip, PORT, 0, &socket), "a byte at least");
    FAILS(matchwire_tcp_listen(ip, PORT, SIZE_MAX, &socket), "at most");
    FAILS(matchwire_tcp_connect(ip, (matchwire_ip_address){2, PORT}, 100, &socket), "a node is 2");
    FAILS(matchwire_tcp_connect(ip, own, 100, NULL), "null");
    OK(matchwire_tcp_listen(ip, PORT, 100, &socket));
    OK(matchwire_tcp_close(ip, socket));
    FAILS(matchwire_tcp_shutdown(ip, socket), "not open");
    OK(matchwire_tcp_connect(ip, own, 100, &socket));
    FAILS(matchwire_tcp_send(ip, socket, sent, 1), "refused");
    FAILS(matchwire_tcp_receive(ip, socket, received, 1, &bytes), "refused");
    FAILS(matchwire_udp_close(ip, socket), "other protocol");
    OK(matchwire_tcp_close(ip, socket));

    /* Both ways at once, with each side shut down before it reads. */
    socket = stream(ip);
    FAILS(matchwire_tcp_send(ip, socket, NULL, 1), "null");
    FAILS(matchwire_tcp_receive(ip, socket, received, 0, &bytes), "a byte at least");
    FAILS(matchwire_tcp_receive(ip, socket, received, 1, NULL), "null");
    OK(matchwire_tcp_send(ip, socket, sent, 5000));
    OK(matchwire_tcp_shutdown(ip, socket));
    FAILS(matchwire_tcp_send(ip, socket, sent, 1), "shut down");
    do {
        OK(matchwire_tcp_receive(ip, socket, received + total, 33, &bytes));
        total += bytes;
    } while (bytes > 0);
    CHECK(total == 5000 && holds(received, 5000, other));
    OK(matchwire_tcp_close(ip, socket));

    /* Closing discards more than a window. */
    socket = stream(ip);
    if (rank == 1) OK(matchwire_tcp_send(ip, socket, sent, 1));
    if (rank == 0) OK(matchwire_tcp_send(ip, socket, sent, sizeof sent));
    OK(matchwire_tcp_close(ip, socket));

    /* A stack that closes resets what is open. */
    socket = stream(ip);
    if (rank == 1) {
        OK(matchwire_tcp_send(ip, socket, sent, 1));
    } else {
        OK(matchwire_tcp_receive(ip, socket, received, 1, &bytes));
        FAILS(matchwire_tcp_receive(ip, socket, received, 1, &bytes), "reset");
    }
    OK(matchwire_ip_close(ip));
}

/* Once the node has left its job, only closing works. */
static void too_late(int (*leave)(void), const char *cure) {
    matchwire_active *port;
    matchwire_split_c *space;
    matchwire_ip *ip;
    matchwire_unet *unet;
    int socket;
    OK(matchwire_active_open(0, 0, 0, &port, NULL));
    OK(matchwire_split_c_open(1, 0, &space, NULL));
    OK(matchwire_ip_open(2, &ip));
    OK(leave());
    FAILS(matchwire_active_poll(port), cure);
    FAILS(matchwire_split_c_barrier(space), cure);
    FAILS(matchwire_udp_open(ip, PORT, &socket), cure);
    FAILS(matchwire_unet_start(0, &unet), cure);
    OK(matchwire_active_close(port));
    OK(matchwire_split_c_close(space));
    OK(matchwire_ip_close(ip));
}

int main(int argc, char **argv) {
    const char *part = argc > 1 ? argv[1] : "";
    matchwire_ip *ip;
    FAILS(matchwire_ip_open(0, &ip), "matchwire_attach");
    if (!strcmp(part, "finalized")) start();
    OK(matchwire_attach(&rank, &size));
    other = 1 - rank;
    fill(sent, sizeof sent, rank);

    if (!strcmp(part, "detached")) {
        too_late(matchwire_detach, "matchwire_attach");
    } else if (!strcmp(part, "finalized")) {
        too_late(MPI_Finalize, "MPI_Finalize");
    } else {
        if (!strcmp(part, "active")) active();
        else if (!strcmp(part, "split-c")) split_c();
        else if (!strcmp(part, "u-net")) u_net();
        else if (!strcmp(part, "udp")) udp();
        else tcp();
        OK(matchwire_detach());
    }
    if (rank == 0) puts("ok");
    return 0;
}
