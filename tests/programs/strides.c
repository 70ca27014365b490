/* Strided messages, by every way that one can meet its receive. Rank 0 sends and the last receives. */

#include "check.h"

enum { BYTES = 18432 };

/* Blocks of bytes. With a negative stride the first is the highest. */
typedef struct {
    int blocks, block, stride;
} Shape;

static const Shape USUAL = {36, 512, 1000}, CONTIGUOUS = {1, BYTES, BYTES};
static int last;

static int span(Shape shape) { return (shape.blocks - 1) * abs(shape.stride) + shape.block; }
static int origin(Shape shape) { return shape.stride < 0 ? span(shape) - shape.block : 0; }

static MPI_Datatype type_of(Shape shape) {
    MPI_Datatype type;
    MPI_Type_vector(shape.blocks, shape.block, shape.stride, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    return type;
}

/* Memory with the first `bytes` of a message in its blocks, and guards everywhere else. */
static unsigned char *laid_out(Shape shape, int bytes, int seed) {
    unsigned char *memory = guarded(span(shape));
    for (int i = 0; i < bytes; i++)
        memory[origin(shape) + i / shape.block * shape.stride + i % shape.block] = pattern(seed, i);
    return memory;
}

static void expect(unsigned char *memory, Shape shape, int bytes, int seed) {
    unsigned char *due = laid_out(shape, bytes, seed);
    CHECK(memcmp(memory, due, span(shape)) == 0);
    release(due, span(shape));
    release(memory, span(shape));
}

/* These two free their type while the request is pending. */
static unsigned char *start_send(Shape shape, int to, int tag, MPI_Request *request) {
    unsigned char *memory = laid_out(shape, shape.blocks * shape.block, tag);
    MPI_Datatype type = type_of(shape);
    MPI_Isend(memory + origin(shape), 1, type, to, tag, WORLD, request);
    MPI_Type_free(&type);
    return memory;
}

static unsigned char *start_receive(Shape shape, int from, int tag, MPI_Request *request) {
    unsigned char *memory = laid_out(shape, 0, 0);
    MPI_Datatype type = type_of(shape);
    MPI_Irecv(memory + origin(shape), 1, type, from, tag, WORLD, request);
    MPI_Type_free(&type);
    return memory;
}

static void transfer(int sender, Shape from, Shape into, int source, int late) {
    int sent = from.blocks * from.block, room = into.blocks * into.block;
    MPI_Request request;
    MPI_Status status;
    MPI_Barrier(WORLD);
    if (rank == late) be_late();
    if (rank == sender) {
        unsigned char *memory = start_send(from, last, 1, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        expect(memory, from, sent, 1);
    } else if (rank == last) {
        unsigned char *memory = start_receive(into, source, 1, &request);
        int class = class_of(MPI_Wait(&request, &status));
        CHECK(class == (sent > room ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
        CHECK(sent > room || (status.MPI_SOURCE == sender && count_of(&status, MPI_BYTE) == sent));
        if (sent <= room || OUR_POLICY) expect(memory, into, sent < room ? sent : room, 1);
    }
}

static void shapes(void) {
    const Shape pairs[][2] = {
        {USUAL, USUAL},
        {USUAL, CONTIGUOUS},
        {CONTIGUOUS, USUAL},
        {{110, 300, 301}, {9, 4100, 5003}},  /* Blocks that cross packets, at odd addresses. */
        {{128, 256, -260}, {64, 512, -777}}, /* Backwards. */
        {{4608, 8, 16}, {144, 257, 300}},    /* Not for the card. */
        {{1, 9001, 9001}, USUAL},            /* It ends within a word. */
        {{1, 3000, 3000}, USUAL},            /* Eager. */
        {{1, 5, 5}, USUAL},
        {{1, 0, 0}, USUAL},
        {USUAL, {1, 9001, 9001}}, /* Truncated. */
        {USUAL, {33, 524, 600}},
    };
    for (int i = 0; i < LENGTH(pairs); i++) {
        transfer(0, pairs[i][0], pairs[i][1], 0, 0);
        transfer(0, pairs[i][0], pairs[i][1], MPI_ANY_SOURCE, last);
    }
    /* If the two share a node, the card and the processor each move part of this one. */
    const Shape large = {256, 512, 520};
    transfer(last - 1, large, large, MPI_ANY_SOURCE, last - 1);
    transfer(last - 1, USUAL, USUAL, MPI_ANY_SOURCE, last);
}

/* The same blocks as USUAL, made in other ways. */
static void constructors(void) {
    MPI_Datatype types[4], block;
    int counts[] = {1, 1, 36, 2}, places[36];
    for (int i = 0; i < 36; i++) places[i] = i * 1000;
    MPI_Type_create_indexed_block(36, 512, places, MPI_BYTE, &types[0]);
    MPI_Type_create_subarray(2, (int[]){36, 250}, (int[]){36, 128}, (int[]){0, 0}, MPI_ORDER_C,
                             MPI_INT, &types[1]);
    MPI_Type_contiguous(64, MPI_DOUBLE, &block);
    MPI_Type_create_resized(block, 0, 1000, &types[2]);
    MPI_Type_create_resized(type_of((Shape){18, 512, 1000}), 0, 18000, &types[3]);
    for (int i = 0; i < LENGTH(types); i++) {
        MPI_Type_commit(&types[i]);
        unsigned char *memory = laid_out(USUAL, rank == 0 ? BYTES : 0, i);
        if (rank == 0) MPI_Ssend(memory, counts[i], types[i], last, 2, WORLD);
        if (rank == last) MPI_Recv(memory, counts[i], types[i], 0, 2, WORLD, MPI_STATUS_IGNORE);
        expect(memory, USUAL, rank == 0 || rank == last ? BYTES : 0, i);
    }

    /* One block out of place makes it the host's. */
    MPI_Datatype uneven;
    places[7] += 4;
    MPI_Type_create_indexed_block(36, 512, places, MPI_BYTE, &uneven);
    MPI_Type_commit(&uneven);
    unsigned char *memory = laid_out(USUAL, rank == 0 ? BYTES : 0, 9);
    if (rank == 0) {
        memmove(memory + 7004, memory + 7000, 512);
        MPI_Send(memory, 1, uneven, last, 2, WORLD);
    } else if (rank == last) {
        MPI_Recv(memory, 1, type_of(USUAL), 0, 2, WORLD, MPI_STATUS_IGNORE);
        expect(memory, USUAL, BYTES, 9);
    }
}

/* More than there are attachments, both ways at once, and received in the opposite order. */
static void many(void) {
    enum { COUNT = 14 };
    MPI_Request requests[2 * COUNT];
    unsigned char *memory[2 * COUNT];
    if (rank != 0 && rank != last) return;
    for (int i = 0; i < COUNT; i++) {
        memory[i] = start_send(USUAL, last - rank, 100 + i, &requests[i]);
        int place = 2 * COUNT - 1 - i;
        memory[place] = start_receive(USUAL, last - rank, 100 + place - COUNT, &requests[place]);
    }
    MPI_Waitall(2 * COUNT, requests, (MPI_Status[2 * COUNT]){0});
    for (int i = 0; i < 2 * COUNT; i++) expect(memory[i], USUAL, BYTES, 100 + i % COUNT);
}

static int was_cancelled(MPI_Request *request) {
    MPI_Status status;
    int flag;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &flag);
    return flag;
}

/* Often enough to run out of attachments, if a cancel kept one. */
static void cancels(void) {
    MPI_Request request;
    for (int i = 0; i < 13; i++) {
        if (rank == last) {
            unsigned char *memory = start_receive(USUAL, 0, 3, &request);
            CHECK(was_cancelled(&request));
            expect(memory, USUAL, 0, 0);
        } else if (rank == 0 && OUR_POLICY) {
            unsigned char *memory = start_send(USUAL, last, 4, &request);
            CHECK(was_cancelled(&request));
            release(memory, span(USUAL));
        }
    }
    MPI_Barrier(WORLD);
    if (rank == last) {
        unsigned char *memory = start_receive(USUAL, 0, 5, &request);
        MPI_Barrier(WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        expect(memory, USUAL, BYTES, 5);
    } else {
        MPI_Barrier(WORLD);
    }
    if (rank == 0) {
        unsigned char *memory = start_send(USUAL, last, 5, &request);
        be_late();
        CHECK(!was_cancelled(&request));
        release(memory, span(USUAL));
    }
    MPI_Barrier(WORLD);
}

static void other_calls(void) {
    if (rank != 0 && rank != last) return;
    MPI_Datatype type = type_of(USUAL);
    MPI_Request request;
    MPI_Message message;
    int peer = last - rank;
    unsigned char *own = laid_out(USUAL, BYTES, rank), *other = laid_out(USUAL, 0, 0);
    MPI_Sendrecv(own, 1, type, peer, 6, other, 1, type, peer, 6, WORLD, MPI_STATUS_IGNORE);
    expect(other, USUAL, BYTES, peer);
    MPI_Sendrecv_replace(own, 1, type, peer, 6, peer, 6, WORLD, MPI_STATUS_IGNORE);
    expect(own, USUAL, BYTES, peer);

    unsigned char *memory = laid_out(USUAL, 0, 0);
    if (rank == 0)
        MPI_Send_init(memory, 1, type, last, 7, WORLD, &request);
    else
        MPI_Recv_init(memory, 1, type, 0, 7, WORLD, &request);
    for (int round = 0; round < 2; round++) {
        unsigned char *due = laid_out(USUAL, BYTES, round);
        if (rank == 0) memcpy(memory, due, span(USUAL));
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(memcmp(memory, due, span(USUAL)) == 0);
        release(due, span(USUAL));
    }
    MPI_Request_free(&request);
    release(memory, span(USUAL));

    memory = laid_out(USUAL, rank == 0 ? BYTES : 0, 8);
    if (rank == 0) {
        MPI_Send(memory, 1, type, last, 8, WORLD);
    } else {
        MPI_Mprobe(0, 8, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(memory, 1, type, &message, MPI_STATUS_IGNORE);
    }
    expect(memory, USUAL, BYTES, 8);
}

int main(void) {
    start();
    last = size - 1;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    cancels();
    shapes();
    constructors();
    many();
    other_calls();
    return finish();
}
