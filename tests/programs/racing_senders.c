/* Usage: racing_senders SEED MESSAGES
 * Every other rank sends rank 0 so many messages, all at once, while it receives, probes and cancels
 * at random. Any outcome of those races is right that keeps MPI's order, which it checks at the end. */

#include "check.h"

enum { TAGS = 3, MOST_PENDING = 24, LONG_BYTES = 70000, NOTHING = -1 };

struct Receive {
    int source, tag;
    /* Of its message. */
    int from, number;
    /* It was cancelled only once every message had been received. */
    int is_left_over;
    unsigned char *bytes;
};

static unsigned state;
static int seed, messages, posted, pending, received;
static struct Receive *receives;
static MPI_Request requests[MOST_PENDING];
static int receive_of[MOST_PENDING];

static int draw(int below) { return rand_r(&state) % below; }

/* Together the senders are about as quick as rank 0, so either queue is often empty. */
static void maybe_nap(void) {
    long shortest = rank == 0 ? 20 : 40 * size;
    if (draw(4) == 0) nanosleep(&(struct timespec){.tv_nsec = shortest << draw(rank == 0 ? 7 : 9)}, NULL);
}

static unsigned trait(int from, int number) {
    unsigned mixed = seed * 7919 + from * 104729 + number;
    return rand_r(&mixed) >> 4;
}

static int tag_of(int from, int number) { return trait(from, number) % TAGS; }

static int length_of(int from, int number) {
    int kind = trait(from, number) / TAGS % 32;
    return kind == 0 ? LONG_BYTES : kind == 1 ? EAGER_LIMIT + 8 : kind < 5 ? 4400 : 8;
}

static int accepts(const struct Receive *receive, int from, int number) {
    return (receive->source == MPI_ANY_SOURCE || receive->source == from) &&
           (receive->tag == MPI_ANY_TAG || receive->tag == tag_of(from, number));
}

static void send_all(void) {
    MPI_Request *sends = malloc(messages * sizeof *sends);
    for (int number = 0; number < messages; number++) {
        int length = length_of(rank, number);
        unsigned char *bytes = malloc(length);
        memcpy(bytes, &number, sizeof number);
        fill(bytes + sizeof number, length - sizeof number, rank + number);
        maybe_nap();
        MPI_Isend(bytes, length, MPI_BYTE, 0, tag_of(rank, number), WORLD, &sends[number]);
    }
    MPI_Waitall(messages, sends, MPI_STATUSES_IGNORE);
}

static struct Receive *new_receive(int source, int tag) {
    struct Receive *grown = realloc(receives, (posted + 1) * sizeof *receives);
    CHECK(grown);
    receives = grown;
    receives[posted] = (struct Receive){source, tag, NOTHING, NOTHING, 0, malloc(LONG_BYTES)};
    return &receives[posted++];
}

static void end(struct Receive *receive, const MPI_Status *status) {
    int cancelled;
    MPI_Test_cancelled(status, &cancelled);
    if (!cancelled) {
        int from = receive->from = status->MPI_SOURCE, number, length = count_of(status, MPI_BYTE);
        memcpy(&number, receive->bytes, sizeof number);
        receive->number = number, received++;
        CHECK(accepts(receive, from, number) && status->MPI_TAG == tag_of(from, number));
        CHECK(length == length_of(from, number));
        CHECK(holds(receive->bytes + sizeof number, length - sizeof number, from + number));
    }
    free(receive->bytes);
}

static void end_pending(int place, const MPI_Status *status) {
    end(&receives[receive_of[place]], status);
    requests[place] = requests[--pending], receive_of[place] = receive_of[pending];
}

static void cancel(int place) {
    MPI_Status status;
    MPI_Cancel(&requests[place]);
    MPI_Wait(&requests[place], &status);
    end_pending(place, &status);
}

static void take_a_step(int total) {
    int source = draw(2) ? MPI_ANY_SOURCE : 1 + draw(size - 1), tag = draw(2) ? MPI_ANY_TAG : draw(TAGS);
    int kind = draw(12), flag, place;
    MPI_Status status;
    MPI_Message handle;
    if (kind < 5 && pending < MOST_PENDING) {
        receive_of[pending] = posted;
        MPI_Irecv(new_receive(source, tag)->bytes, LONG_BYTES, MPI_BYTE, source, tag, WORLD, &requests[pending++]);
    } else if (kind == 5 && received + pending < total) {
        struct Receive *receive = new_receive(MPI_ANY_SOURCE, MPI_ANY_TAG);
        MPI_Recv(receive->bytes, LONG_BYTES, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        end(receive, &status);
    } else if (kind == 6) {
        MPI_Iprobe(source, tag, WORLD, &flag, &status);
        if (!flag) return;
        /* No earlier receive may take what a probe has found. */
        int probed = count_of(&status, MPI_BYTE);
        struct Receive *receive = new_receive(source, tag);
        MPI_Recv(receive->bytes, LONG_BYTES, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, WORLD, &status);
        CHECK(count_of(&status, MPI_BYTE) == probed);
        end(receive, &status);
    } else if (kind == 7) {
        MPI_Improbe(source, tag, WORLD, &flag, &handle, &status);
        if (!flag) return;
        struct Receive *receive = new_receive(source, tag);
        MPI_Mrecv(receive->bytes, LONG_BYTES, MPI_BYTE, &handle, &status);
        end(receive, &status);
    } else if (kind == 8 && pending > 0) {
        cancel(draw(pending));
    } else if (pending > 0) {
        MPI_Testany(pending, requests, &place, &flag, &status);
        if (flag) end_pending(place, &status);
    }
}

/* No message overtakes an earlier one of its sender, and no receive an earlier one that fits. */
static void check_order(void) {
    for (int later = 0; later < posted; later++) {
        int from = receives[later].from, number = receives[later].number;
        for (int earlier = 0; earlier < later && from != NOTHING; earlier++) {
            const struct Receive *receive = &receives[earlier];
            CHECK(receive->from != from || receive->number != number);
            if (!accepts(receive, from, number)) continue;
            CHECK(!receive->is_left_over && (receive->from != from || receive->number < number));
        }
    }
}

int main(int argc, char **argv) {
    start();
    CHECK(argc == 3 && size > 1);
    seed = atoi(argv[1]), messages = atoi(argv[2]), state = 1000 * seed + rank;
    if (rank > 0) {
        send_all();
        return finish();
    }
    for (int total = messages * (size - 1); received < total; maybe_nap()) take_a_step(total);
    while (pending > 0) receives[receive_of[0]].is_left_over = 1, cancel(0);
    CHECK(received == messages * (size - 1));
    check_order();
    return finish();
}
