/* Random sends, receives, probes and cancels, which rank 0 checks against two plain lists.
 * Arguments: a seed, the steps, and the length to which each queue may grow. With a fourth, the
 * ranks are dealt into so many groups, each with a script and a rank 0 of its own, and all nap.
 *
 * Every rank draws the same script. In each bout one rank sends while rank 0 posts. These race, but
 * MPI's rule pairs two sequences alike however they interleave. Rank 0 also blocks and probes for
 * what has been sent, and cancels what that rank cannot match. Other probes and cancels come after. */

#include "check.h"

enum { COMMS = 2, NONE = -1, CANCELLED = -2, MOST_BYTES = EAGER_LIMIT + 8 };

struct Item {
    int comm, source, tag, length;
    /* For a receive: the message that the lists gave it. */
    int partner;
    unsigned char *bytes;
    MPI_Request request;
    MPI_Status status;
};

struct List {
    int *items, length;
};

static struct Item *items;
static int item_count, tags;
static struct List posted, unexpected;
static MPI_Comm group = WORLD, comms[COMMS];
static unsigned long long state;
static unsigned nap_state;

static int draw(int below) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (state >> 33) % below;
}

/* Each rank at times of its own: mostly for less than a card waits for its host, or for far more. */
static void maybe_nap(void) {
    if (group != WORLD && rand_r(&nap_state) % 40 == 0) usleep(1 << rand_r(&nap_state) % 10);
}

static int accepts(const struct Item *receive, const struct Item *message) {
    return receive->comm == message->comm &&
           (receive->source == MPI_ANY_SOURCE || receive->source == message->source) &&
           (receive->tag == MPI_ANY_TAG || receive->tag == message->tag);
}

static int take(struct List *list, int place) {
    int item = list->items[place];
    memmove(&list->items[place], &list->items[place + 1], (--list->length - place) * sizeof(int));
    return item;
}

static int oldest_message(const struct Item *receive) {
    for (int place = 0; place < unexpected.length; place++)
        if (accepts(receive, &items[unexpected.items[place]])) return place;
    return NONE;
}

/* A fresh key, or often that of an entry at the front of a queue, at its end or anywhere. */
static struct Item draw_key(const struct List *list, int aiming) {
    struct Item key = {.partner = NONE, .request = MPI_REQUEST_NULL};
    key.comm = draw(COMMS), key.source = 1 + draw(size - 1), key.tag = draw(tags);
    if (list->length > 0 && draw(10) < aiming) {
        int places[] = {0, list->length - 1, draw(list->length)};
        const struct Item *target = &items[list->items[places[draw(3)]]];
        key.comm = target->comm;
        if (target->source != MPI_ANY_SOURCE) key.source = target->source;
        if (target->tag != MPI_ANY_TAG) key.tag = target->tag;
    }
    return key;
}

static struct Item draw_receive(int aiming, int wild) {
    struct Item receive = draw_key(&unexpected, aiming);
    if (draw(100) < wild) receive.source = MPI_ANY_SOURCE;
    if (draw(100) < wild) receive.tag = MPI_ANY_TAG;
    return receive;
}

static void send_one(int sender, int aiming) {
    int id = item_count++, kind = draw(40);
    struct Item *message = &items[id];
    *message = draw_key(&posted, aiming);
    message->source = sender;
    message->length = kind == 0 ? MOST_BYTES : kind == 1 ? 3000 : kind == 2 ? 0 : 8;
    if (rank == sender) {
        message->bytes = malloc(message->length + 1);
        fill(message->bytes, message->length, id);
        (kind == 3 ? MPI_Issend : MPI_Isend)(message->bytes, message->length, MPI_BYTE, 0,
                                             message->tag, comms[message->comm], &message->request);
    }
    for (int place = 0; place < posted.length; place++) {
        if (accepts(&items[posted.items[place]], message)) {
            items[take(&posted, place)].partner = id;
            return;
        }
    }
    unexpected.items[unexpected.length++] = id;
}

/* With a handle, it receives the message that a matched probe found. */
static void receive_one(struct Item receive, MPI_Message *handle) {
    int id = item_count++, place = oldest_message(&receive);
    if (place == NONE) posted.items[posted.length++] = id;
    else receive.partner = take(&unexpected, place);
    int blocking = place != NONE && draw(4) == 0;
    if (rank == 0) {
        receive.bytes = malloc(MOST_BYTES);
        if (handle) MPI_Imrecv(receive.bytes, MOST_BYTES, MPI_BYTE, handle, &receive.request);
        else if (blocking) MPI_Recv(receive.bytes, MOST_BYTES, MPI_BYTE, receive.source, receive.tag,
                                    comms[receive.comm], &receive.status);
        else MPI_Irecv(receive.bytes, MOST_BYTES, MPI_BYTE, receive.source, receive.tag,
                       comms[receive.comm], &receive.request);
    }
    items[id] = receive;
}

static void check_status(const MPI_Status *status, const struct Item *message) {
    CHECK(status->MPI_SOURCE == message->source && status->MPI_TAG == message->tag);
    CHECK(count_of(status, MPI_BYTE) == message->length);
}

/* While a bout's messages are on their way, only a probe that will succeed has a sure outcome. */
static void probe_one(struct Item key, int racing) {
    int place = oldest_message(&key), matched = draw(2), blocking = draw(2) && place != NONE, flag = 1;
    MPI_Comm comm = comms[key.comm];
    MPI_Message handle;
    MPI_Status status;
    if (racing && place == NONE) return;
    if (rank == 0) {
        do {
            if (matched && blocking) MPI_Mprobe(key.source, key.tag, comm, &handle, &status);
            else if (matched) MPI_Improbe(key.source, key.tag, comm, &flag, &handle, &status);
            else if (blocking) MPI_Probe(key.source, key.tag, comm, &status);
            else MPI_Iprobe(key.source, key.tag, comm, &flag, &status);
        } while (racing && !flag);
        CHECK(flag == (place != NONE));
        if (flag) check_status(&status, &items[unexpected.items[place]]);
    }
    if (matched && place != NONE) receive_one(key, &handle);
}

static void cancel_one(int place) {
    struct Item *receive = &items[take(&posted, place)];
    receive->partner = CANCELLED;
    if (rank != 0) return;
    MPI_Status status;
    int cancelled;
    MPI_Cancel(&receive->request);
    MPI_Wait(&receive->request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
}

/* Messages from one rank keep their order, so the second signal follows all of the bout's. */
static void signal_to(int from, int to) {
    if (rank == from) MPI_Send(NULL, 0, MPI_BYTE, to, 0, group);
    if (rank == to) MPI_Recv(NULL, 0, MPI_BYTE, from, 0, group, MPI_STATUS_IGNORE);
}

static void cancel_if_not_for(int sender) {
    int place = draw(posted.length), source = items[posted.items[place]].source;
    if (source != sender && source != MPI_ANY_SOURCE) cancel_one(place);
}

static void bout(int longest) {
    int sender = 1 + draw(size - 1), sending = (int[]){1, 5, 9}[draw(3)];
    int aiming = (int[]){0, 1, 5, 10}[draw(4)], wild = (int[]){0, 0, 2, 30}[draw(4)];
    signal_to(0, sender);
    for (int steps = 1 + draw(8 + longest / 2); steps > 0; steps--) {
        maybe_nap();
        int sends = draw(10) < sending;
        if (sends && unexpected.length < longest) send_one(sender, aiming);
        if (!sends && posted.length < longest) receive_one(draw_receive(aiming, wild), NULL);
        if (draw(24) == 0) probe_one(draw_receive(10, wild), 1);
        if (draw(60) == 0 && posted.length > 0) cancel_if_not_for(sender);
    }
    signal_to(sender, 0);
    for (int steps = draw(6 + longest / 100); steps > 0; steps--) {
        maybe_nap();
        if (draw(3) > 0) probe_one(draw_receive(7, 30), 0);
        else if (posted.length > 0) cancel_one(draw(posted.length));
    }
}

int main(int argc, char **argv) {
    start();
    CHECK(argc == 4 || argc == 5);
    int steps = atoi(argv[2]), longest = atoi(argv[3]);
    state = atoi(argv[1]);
    if (argc == 5) {
        int colour = rank % atoi(argv[4]);
        nap_state = 1000 * state + rank, state += 1000 * colour;
        MPI_Comm_split(WORLD, colour, 0, &group);
        MPI_Comm_rank(group, &rank);
        MPI_Comm_size(group, &size);
    }
    CHECK(size > 1);
    tags = 2 + longest * (1 + draw(8));
    items = calloc(steps + 4 * longest + 64, sizeof *items);
    posted.items = calloc(longest, sizeof(int)), unexpected.items = calloc(longest, sizeof(int));
    for (int comm = 0; comm < COMMS; comm++) MPI_Comm_dup(group, &comms[comm]);

    while (item_count < steps) bout(longest);
    while (posted.length > 0) cancel_one(0);
    while (unexpected.length > 0) {
        struct Item any = {.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG, .partner = NONE};
        any.request = MPI_REQUEST_NULL, any.comm = items[unexpected.items[0]].comm;
        receive_one(any, NULL);
    }

    for (int id = 0; id < item_count; id++) {
        if (items[id].request != MPI_REQUEST_NULL) MPI_Wait(&items[id].request, &items[id].status);
        if (rank == 0 && items[id].partner >= 0) {
            check_status(&items[id].status, &items[items[id].partner]);
            CHECK(holds(items[id].bytes, items[items[id].partner].length, items[id].partner));
        }
        free(items[id].bytes);
    }
    MPI_Comm_rank(WORLD, &rank);
    return finish();
}
