/* TCP and UDP: the other nodes each send node 0 a stream, and get its sum back in a datagram.
 *
 *     matchwire cc -o tcp_udp examples/c/tcp_udp.c
 *     matchwire run -n 4 ./tcp_udp
 */
#include "example.h"
#include <matchwire_ip.h>

enum { PORT = 7, SOCKET_BYTES = 8192, STREAM_BYTES = 100000, MOST_NODES = 1024 };

static void serve(matchwire_ip *ip, int datagrams, int size)
{
    int streams[MOST_NODES];
    EXPECT(size <= MOST_NODES);
    for (int node = 1; node < size; node++)
        TRY(matchwire_tcp_listen(ip, node, SOCKET_BYTES, &streams[node]));
    TRY(matchwire_barrier());

    for (int node = 1; node < size; node++) {
        unsigned char part[4096];
        uint64_t sum = 0;
        size_t bytes;
        do {
            TRY(matchwire_tcp_receive(ip, streams[node], part, sizeof part, &bytes));
            for (size_t i = 0; i < bytes; i++)
                sum += part[i];
        } while (bytes > 0);
        TRY(matchwire_tcp_close(ip, streams[node]));
        matchwire_ip_address to = {node, PORT};
        TRY(matchwire_udp_send(ip, datagrams, to, &sum, sizeof sum));
    }
}

static void ask(matchwire_ip *ip, int datagrams, int rank)
{
    static unsigned char data[STREAM_BYTES];
    uint64_t sum, expected = 0;
    for (int i = 0; i < STREAM_BYTES; i++)
        expected += data[i] = i % 251 + rank;
    TRY(matchwire_barrier());

    int stream;
    TRY(matchwire_tcp_connect(ip, (matchwire_ip_address){0, rank}, SOCKET_BYTES, &stream));
    TRY(matchwire_tcp_send(ip, stream, data, sizeof data));
    TRY(matchwire_tcp_close(ip, stream));

    matchwire_ip_address from;
    size_t bytes;
    TRY(matchwire_udp_receive(ip, datagrams, &sum, sizeof sum, &bytes, &from));
    EXPECT(from.node == 0 && from.port == PORT && bytes == sizeof sum && sum == expected);
}

int main(void)
{
    int rank, size, datagrams;
    matchwire_ip *ip;
    TRY(matchwire_attach(&rank, &size));
    TRY(matchwire_ip_open(0, &ip));
    TRY(matchwire_udp_open(ip, PORT, &datagrams));
    if (rank == 0)
        serve(ip, datagrams, size);
    else
        ask(ip, datagrams, rank);
    TRY(matchwire_barrier());
    TRY(matchwire_ip_close(ip));
    TRY(matchwire_detach());
    if (rank == 0)
        puts("ok");
    return 0;
}
