/* Usage: queue_depth posted|unexpected DEPTH...
 * For each depth, fills that queue on both of two ranks with entries of distinct tags, and prints
 * five times in nanoseconds for 8-byte messages:
 *
 *   - three for a match whose entry waits first in the queue, in its middle and last. For the posted
 *     queue this is half a round trip, and for the unexpected queue one MPI_Recv;
 *   - half a round trip of MPI_Send and MPI_Recv, which must get past all the entries;
 *   - the same once the entries have drained. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 64, PLACES = 3, PING_TAG = PLACES, FIRST_TAG };

static int rank, peer, posted;
static double ball;

static void send_to_peer(int tag)
{
    double value = tag;
    MPI_Send(&value, 1, MPI_DOUBLE, peer, tag, MPI_COMM_WORLD);
}

static void post(double *into, int tag, MPI_Request *request)
{
    MPI_Irecv(into, 1, MPI_DOUBLE, peer, tag, MPI_COMM_WORLD, request);
}

static void add_entry(double *into, int tag, MPI_Request *request)
{
    if (posted)
        post(into, tag, request);
    else
        send_to_peer(tag);
}

/* Receives by `waiting` if there are such requests. */
static double half_round_trip(int tag, MPI_Request *waiting, int rounds)
{
    double start = MPI_Wtime();
    for (int round = 0; round < rounds; round++) {
        if (rank == 0)
            send_to_peer(tag);
        if (waiting)
            MPI_Wait(&waiting[round], MPI_STATUS_IGNORE);
        else
            MPI_Recv(&ball, 1, MPI_DOUBLE, peer, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            send_to_peer(tag);
    }
    return (MPI_Wtime() - start) * 1e9 / (2 * rounds);
}

static double ping_pong(void)
{
    half_round_trip(PING_TAG, NULL, 2);
    return half_round_trip(PING_TAG, NULL, ROUNDS);
}

static double one_receive(int tag)
{
    double start = MPI_Wtime();
    for (int round = 0; round < ROUNDS; round++)
        MPI_Recv(&ball, 1, MPI_DOUBLE, peer, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return (MPI_Wtime() - start) * 1e9 / ROUNDS;
}

static void measure(int depth)
{
    static double balls[PLACES][ROUNDS];
    static MPI_Request waiting[PLACES][ROUNDS];
    double *received = malloc((depth + 1) * sizeof *received), times[PLACES + 2];
    MPI_Request *receives = malloc((depth + 1) * sizeof *receives);
    if (!received || !receives)
        MPI_Abort(MPI_COMM_WORLD, 125);

    for (int place = 0, entry = 0; place < PLACES; place++) {
        for (; entry < depth * place / (PLACES - 1); entry++)
            add_entry(&received[entry], FIRST_TAG + entry, &receives[entry]);
        for (int round = 0; round < ROUNDS; round++)
            add_entry(&balls[place][round], place, &waiting[place][round]);
    }
    half_round_trip(PING_TAG, NULL, 2);
    for (int place = 0; place < PLACES; place++)
        times[place] = posted ? half_round_trip(place, waiting[place], ROUNDS) : one_receive(place);
    times[PLACES] = ping_pong();

    for (int entry = 0; entry < depth; entry++) {
        if (posted)
            send_to_peer(FIRST_TAG + entry);
        else
            post(&received[entry], FIRST_TAG + entry, &receives[entry]);
    }
    for (int entry = 0; entry < depth; entry++) {
        MPI_Wait(&receives[entry], MPI_STATUS_IGNORE);
        if (received[entry] != FIRST_TAG + entry) {
            fprintf(stderr, "the receive for tag %d got tag %.0f\n", FIRST_TAG + entry, received[entry]);
            MPI_Abort(MPI_COMM_WORLD, 125);
        }
    }
    times[PLACES + 1] = ping_pong();
    if (rank == 0)
        printf("%.3f %.3f %.3f %.3f %.3f\n", times[0], times[1], times[2], times[3], times[4]);
    free(received);
    free(receives);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    posted = strcmp(argv[1], "posted") == 0;
    for (int i = 2; i < argc; i++)
        measure(atoi(argv[i]));
    MPI_Finalize();
    return 0;
}
