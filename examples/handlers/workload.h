/* What the workloads' host programs share. Each is run as `NAME card|host [COUNT]`, finds its
 * handlers beside itself, checks its answer, and prints a line for each figure.
 *
 * `host_ns` is the serving host's time for one unit of work, without its waiting. Under
 * `host.compute=none` that is only its calls and its stores to the card. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include "../c/example.h"
#include <stdbool.h>
#include <string.h>
#include <time.h>

static const char *program;
static int rank;
static bool on_card;
static matchwire_endpoint *endpoint;
static matchwire_handler *handler;

static inline double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static inline void figure(const char *name, double value)
{
    printf("%s %.1f\n", name, value);
}

static inline matchwire_peer node(int number)
{
    return (matchwire_peer){(uint16_t)number, 0};
}

static inline uint32_t address_of(int number)
{
    uint32_t address;
    TRY(matchwire_network_address(endpoint, (uint16_t)number, &address));
    return address;
}

/* Gives COUNT, whose default is also its limit. */
static inline uint32_t begin(int argc, char **argv, int nodes, long most)
{
    int size;
    char *rest = "";
    long count = argc > 2 ? strtol(argv[2], &rest, 10) : most;
    program = argv[0];
    on_card = argc > 1 && !strcmp(argv[1], "card");
    TRY(matchwire_attach(&rank, &size));
    if (argc < 2 || (!on_card && strcmp(argv[1], "host")) || *rest || count < 2 || count > most ||
        size != nodes) {
        fprintf(stderr, "usage: matchwire run -n %d --preset dpu %s card|host [2 to %ld]\n", nodes,
                program, most);
        exit(2);
    }
    return (uint32_t)count;
}

static inline void *open_endpoint(size_t bytes, int nodes)
{
    void *segment;
    TRY(matchwire_open(0, bytes, &endpoint, &segment));
    for (int other = 0; other < nodes; other++)
        if (other != rank)
            TRY(matchwire_connect(endpoint, node(other)));
    return segment;
}

/* Its region is the segment's first bytes. */
static inline void load(const char *name, size_t bytes, const uint32_t *arguments, size_t count)
{
    char file[4096];
    const char *slash = strrchr(program, '/');
    snprintf(file, sizeof file, "%.*s%s", slash ? (int)(slash + 1 - program) : 0, program, name);
    TRY(matchwire_load(endpoint, file, 0, bytes, arguments, count, &handler));
}

static inline matchwire_arrival receive(uint8_t queue)
{
    matchwire_arrival arrival;
    TRY(matchwire_receive(endpoint, queue, MATCHWIRE_SPIN, &arrival));
    return arrival;
}

static inline int end(void)
{
    TRY(matchwire_flush(endpoint));
    TRY(matchwire_barrier());
    if (handler)
        TRY(matchwire_unload(handler));
    TRY(matchwire_close(endpoint));
    TRY(matchwire_detach());
    return 0;
}

#endif
