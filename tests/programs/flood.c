/* Every other rank floods rank 0, which is asleep.
 * Arguments: a way to do so, the messages from each rank, and the most bytes in one.
 *
 *   send        MPI_Send; rank 0 takes them from any source
 *   last_first  MPI_Isend; rank 0 first asks for each rank's last message
 *   stragglers  MPI_Isend; rank 0 leaves every 50th message until the end
 *   mutual      MPI_Isend, from every rank to every other, before any receive */

#include "check.h"

static int count, most_bytes;
static unsigned char *message;

static int length_of(int index) { return index % 3 ? most_bytes : index * 7 % (most_bytes + 1); }

static int seed_of(int source, int index) { return source * count + index; }

/* Gives the source. */
static int expect(int source, int tag, const int *next_from) {
    MPI_Status status;
    MPI_Recv(message, most_bytes, MPI_BYTE, source, tag, WORLD, &status);
    int index = tag == MPI_ANY_TAG ? next_from[status.MPI_SOURCE] : tag;
    CHECK(status.MPI_TAG == index && count_of(&status, MPI_BYTE) == length_of(index));
    CHECK(holds(message, length_of(index), seed_of(status.MPI_SOURCE, index)));
    return status.MPI_SOURCE;
}

static void receive_all(const char *way) {
    int *next_from = calloc(size, sizeof *next_from), rest = count, flag;
    usleep(2000);
    if (strcmp(way, "stragglers") == 0) {
        for (int late = 0; late < 2; late++)
            for (int index = 0; index < count; index++)
                for (int source = 1; source < size && (index % 50 == 0) == late; source++)
                    expect(source, index, next_from);
        rest = 0;
    } else if (strcmp(way, "send") != 0) {
        for (int source = 0; source < size; source++)
            if (source != rank) expect(source, count - 1, next_from);
        rest--;
    }
    for (int i = 0; i < rest * (size - 1); i++)
        next_from[expect(MPI_ANY_SOURCE, MPI_ANY_TAG, next_from)]++;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    free(next_from);
}

int main(int argc, char **argv) {
    start();
    CHECK(argc == 4);
    count = atoi(argv[2]), most_bytes = atoi(argv[3]);
    int mutual = strcmp(argv[1], "mutual") == 0, targets = mutual ? size : 1, started = 0;
    unsigned char *bytes = malloc((size_t)(count + 1) * most_bytes + 1);
    MPI_Request *requests = malloc(count * targets * sizeof *requests);
    message = bytes + (size_t)count * most_bytes;

    for (int index = 0; index < count && (mutual || rank > 0); index++) {
        unsigned char *own = bytes + (size_t)index * most_bytes;
        fill(own, length_of(index), seed_of(rank, index));
        for (int target = 0; target < targets; target++) {
            if (strcmp(argv[1], "send") == 0)
                MPI_Send(own, length_of(index), MPI_BYTE, target, index, WORLD);
            else if (target != rank)
                MPI_Isend(own, length_of(index), MPI_BYTE, target, index, WORLD, &requests[started++]);
        }
    }
    if (mutual || rank == 0) receive_all(argv[1]);
    for (int i = 0; i < started; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    free(requests);
    free(bytes);
    return finish();
}
