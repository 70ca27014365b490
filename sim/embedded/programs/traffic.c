/* Usage: traffic PLAN BYTES POSTED
 * Sends each message of the plan when it is due, whatever has become of the earlier ones, with its
 * number as its tag. Keeps so many receives posted. Prints when the plan started, in nanoseconds.
 *
 * The plan's file has a `struct part` for each rank, and then all their sends. */
#include "together.h"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { PAGE = 4096 };

struct part {
    uint64_t first_send, sends, receives;
};

struct send {
    uint64_t due_ps, to;
};

static void *allocate(size_t bytes)
{
    void *room = aligned_alloc(PAGE, (bytes / PAGE + 1) * PAGE);
    if (!room)
        exit(125);
    return room;
}

static void *read_at(FILE *file, size_t offset, size_t bytes)
{
    void *into = allocate(bytes);
    if (!file || fseek(file, (long)offset, SEEK_SET) || fread(into, 1, bytes, file) != bytes) {
        fprintf(stderr, "cannot read the plan of the traffic\n");
        MPI_Abort(MPI_COMM_WORLD, 125);
    }
    return into;
}

static int bytes;
static void *inbox;
static uint64_t unposted;

/* Fills these places among the receives, as long as messages are still to come. */
static void post(MPI_Request *receives, const int *places, int count)
{
    for (int i = 0; i < count && unposted > 0; i++, unposted--)
        MPI_Irecv(inbox, bytes, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                  &receives[places[i]]);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    FILE *file = fopen(argv[1], "rb");
    struct part *own = read_at(file, rank * sizeof *own, sizeof *own);
    struct send *plan = read_at(file, size * sizeof *own + own->first_send * sizeof *plan,
                                own->sends * sizeof *plan);
    bytes = atoi(argv[2]);
    inbox = allocate(bytes);
    void *outbox = allocate(bytes);
    MPI_Request *sends = allocate(own->sends * sizeof *sends);

    unposted = own->receives;
    int posted = unposted < (uint64_t)atoi(argv[3]) ? (int)unposted : atoi(argv[3]), ended;
    MPI_Request *receives = allocate(posted * sizeof *receives);
    int *places = allocate(posted * sizeof *places);
    for (int i = 0; i < posted; i++)
        places[i] = i;
    post(receives, places, posted);

    /* On a slow network the first start has passed before all ranks know of it. */
    double start = start_together();
    start = start_after(2 * (USUAL_LEAD + MPI_Wtime() - start));
    for (uint64_t i = 0; i < own->sends; i++) {
        sleep_until(start + 1e-12 * plan[i].due_ps);
        MPI_Isend(outbox, bytes, MPI_BYTE, (int)plan[i].to, (int)i, MPI_COMM_WORLD, &sends[i]);
        MPI_Testsome(posted, receives, &ended, places, MPI_STATUSES_IGNORE);
        /* With no receive to test, that has moved none of the sends that wait in the driver. */
        if (ended == MPI_UNDEFINED)
            MPI_Test(&sends[i], &ended, MPI_STATUS_IGNORE);
        else
            post(receives, places, ended);
    }
    while (unposted > 0) {
        MPI_Waitsome(posted, receives, &ended, places, MPI_STATUSES_IGNORE);
        post(receives, places, ended);
    }
    MPI_Waitall(posted, receives, MPI_STATUSES_IGNORE);
    MPI_Waitall((int)own->sends, sends, MPI_STATUSES_IGNORE);
    if (rank == 0)
        printf("%.3f\n", start * 1e9);
    MPI_Finalize();
    return 0;
}
