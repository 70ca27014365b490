/* Usage: congestion permutation BYTES SEED...
 *        congestion shift BYTES DISTANCE...
 * Every rank sends one message to a partner, which is drawn at random or is so many ranks on, all
 * from the same instant. For each seed or distance, prints the slowest pair's Gb/s and the mean.
 *
 * Usage: congestion incast BYTES PAIR_BYTES FIRST SECOND
 * Ranks FIRST and SECOND trade PAIR_BYTES: alone, and then while each of the rest sends BYTES to
 * rank 0. Prints nanoseconds: the pair's one way alone and beside the incast, when the first and
 * the last sender ended, and when rank 0 had it all. */
#include "together.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

enum { PAGE = 4096, TRIPS_ALONE = 4, MOST_TRIPS = 1 << 16 };
enum { DATA, LAST_TRIP, INCAST_OVER };

static int rank, size;

static void require(int holds, const char *complaint)
{
    if (!holds) {
        fprintf(stderr, "congestion: %s\n", complaint);
        MPI_Abort(WORLD, 125);
    }
}

static unsigned char *pages(size_t bytes)
{
    unsigned char *room = aligned_alloc(PAGE, (bytes / PAGE + 1) * PAGE);
    require(room != NULL, "out of memory");
    return memset(room, 0, bytes);
}

/* Its period divides no packet's length, so a packet that lands in another's place shows. */
static unsigned char *payload_of(int sender, int bytes)
{
    unsigned char *payload = pages(bytes);
    for (int i = 0; i < bytes; i++)
        payload[i] = (unsigned char)(1 + (7 * sender + i) % 251);
    return payload;
}

static void check(const unsigned char *received, int sender, int bytes)
{
    unsigned char *sent = payload_of(sender, bytes);
    require(memcmp(received, sent, bytes) == 0, "a message came out wrong");
    free(sent);
}

/* Sattolo's shuffle, which leaves no rank its own partner. */
static void draw_partners(int *partners, int seed)
{
    unsigned short state[3] = {0x330e, (unsigned short)seed, (unsigned short)(seed >> 16)};
    for (int i = 0; i < size; i++)
        partners[i] = i;
    for (int i = size - 1; i > 0; i--) {
        int other = (int)(erand48(state) * i), held = partners[i];
        partners[i] = partners[other];
        partners[other] = held;
    }
}

static void exchange(int to, int bytes)
{
    unsigned char *out = payload_of(rank, bytes), *in = pages(bytes);
    MPI_Request receive, send;
    MPI_Status status;
    MPI_Irecv(in, bytes, MPI_BYTE, MPI_ANY_SOURCE, DATA, WORLD, &receive);
    double start = start_together();
    MPI_Isend(out, bytes, MPI_BYTE, to, DATA, WORLD, &send);
    MPI_Wait(&receive, &status);
    double gbit_s = 8e-9 * bytes / (MPI_Wtime() - start), least, sum;
    MPI_Wait(&send, MPI_STATUS_IGNORE);

    MPI_Barrier(WORLD);
    check(in, status.MPI_SOURCE, bytes);
    MPI_Reduce(&gbit_s, &least, 1, MPI_DOUBLE, MPI_MIN, 0, WORLD);
    MPI_Reduce(&gbit_s, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, WORLD);
    if (rank == 0)
        printf("%.3f %.3f\n", least, sum / size);
    free(out);
    free(in);
}

static void round_trip(unsigned char *ball, int bytes, int other, int tag)
{
    MPI_Send(ball, bytes, MPI_BYTE, other, tag, WORLD);
    MPI_Recv(ball, bytes, MPI_BYTE, other, DATA, WORLD, MPI_STATUS_IGNORE);
}

static void answer(unsigned char *ball, int bytes, int other)
{
    MPI_Status status;
    do {
        MPI_Recv(ball, bytes, MPI_BYTE, other, MPI_ANY_TAG, WORLD, &status);
        MPI_Send(ball, bytes, MPI_BYTE, other, DATA, WORLD);
    } while (status.MPI_TAG != LAST_TRIP);
}

static double one_way_alone(unsigned char *ball, int bytes, int other)
{
    round_trip(ball, bytes, other, DATA);
    double start = MPI_Wtime();
    for (int trip = 1; trip <= TRIPS_ALONE; trip++)
        round_trip(ball, bytes, other, trip == TRIPS_ALONE ? LAST_TRIP : DATA);
    return (MPI_Wtime() - start) / (2 * TRIPS_ALONE);
}

/* Only the trips that start in the incast's first half count, since in the second some senders may
 * have ended. */
static double one_way_beside_incast(unsigned char *ball, int bytes, int other, double start)
{
    static double ends[MOST_TRIPS];
    double length;
    int trips = 0, is_over = 0;
    MPI_Request news;
    MPI_Irecv(&length, 1, MPI_DOUBLE, 0, INCAST_OVER, WORLD, &news);
    while (!is_over) {
        MPI_Test(&news, &is_over, MPI_STATUS_IGNORE);
        round_trip(ball, bytes, other, is_over ? LAST_TRIP : DATA);
        require(trips < MOST_TRIPS, "the incast is too long for so short a message");
        ends[trips++] = MPI_Wtime() - start;
    }
    int last = 0;
    while (ends[last] < length / 2)
        last++;
    return ends[last] / (2 * (last + 1));
}

static void incast(int bytes, int pair_bytes, int first, int second)
{
    require(size > 3 && 0 < first && first < second && second < size,
            "an incast needs 4 ranks or more, and 0 < FIRST < SECOND < ranks");
    unsigned char *buffer = rank == 0 ? pages((size_t)size * bytes) : payload_of(rank, bytes);
    unsigned char *ball = pages(pair_bytes);
    MPI_Request receives[size];
    /* Each is known to some ranks alone, and the greatest holds. */
    enum { ALONE, BESIDE, MINUS_FIRST_END, LAST_END, RECEIVED, TIMES };
    double times[TIMES] = {[MINUS_FIRST_END] = -1e9}, all[TIMES];

    for (int from = 0; from < size && rank == 0; from++) {
        int source = from == 0 || from == first || from == second ? MPI_PROC_NULL : from;
        MPI_Irecv(buffer + (size_t)from * bytes, bytes, MPI_BYTE, source, DATA, WORLD,
                  &receives[from]);
    }
    if (rank == first)
        times[ALONE] = one_way_alone(ball, pair_bytes, second);
    else if (rank == second)
        answer(ball, pair_bytes, first);

    double start = start_together();
    if (rank == first) {
        times[BESIDE] = one_way_beside_incast(ball, pair_bytes, second, start);
    } else if (rank == second) {
        answer(ball, pair_bytes, first);
    } else if (rank == 0) {
        MPI_Waitall(size, receives, MPI_STATUSES_IGNORE);
        times[RECEIVED] = MPI_Wtime() - start;
        MPI_Send(&times[RECEIVED], 1, MPI_DOUBLE, first, INCAST_OVER, WORLD);
    } else {
        MPI_Send(buffer, bytes, MPI_BYTE, 0, DATA, WORLD);
        times[LAST_END] = MPI_Wtime() - start;
        times[MINUS_FIRST_END] = -times[LAST_END];
    }

    MPI_Reduce(times, all, TIMES, MPI_DOUBLE, MPI_MAX, 0, WORLD);
    for (int from = 1; from < size && rank == 0; from++)
        if (from != first && from != second)
            check(buffer + (size_t)from * bytes, from, bytes);
    if (rank == 0)
        printf("%.3f %.3f %.3f %.3f %.3f\n", all[ALONE] * 1e9, all[BESIDE] * 1e9,
               -all[MINUS_FIRST_END] * 1e9, all[LAST_END] * 1e9, all[RECEIVED] * 1e9);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    const char *usage = "give permutation BYTES SEED..., shift BYTES DISTANCE..., or "
                        "incast BYTES PAIR_BYTES FIRST SECOND";
    require(argc > 3 && atoi(argv[2]) > 0, usage);
    int bytes = atoi(argv[2]), partners[size];

    if (strcmp(argv[1], "permutation") == 0) {
        for (int i = 3; i < argc; i++) {
            draw_partners(partners, atoi(argv[i]));
            exchange(partners[rank], bytes);
        }
    } else if (strcmp(argv[1], "shift") == 0) {
        for (int i = 3; i < argc; i++)
            exchange((rank + size + atoi(argv[i]) % size) % size, bytes);
    } else {
        require(strcmp(argv[1], "incast") == 0 && argc == 6 && atoi(argv[3]) >= 0, usage);
        incast(bytes, atoi(argv[3]), atoi(argv[4]), atoi(argv[5]));
    }
    MPI_Finalize();
    return 0;
}
