/* Usage: collectives [blocking|nonblocking|pairs]...
 * Every collective from several roots, in place and not, by either kind of call; or each
 * collective followed at once by each other. */

#include "check.h"

/* A long vector is more than a tree's credit limit, and is taken in parts by the hosts. */
enum { MOST_RANKS = 128, MOST_ROOTS = 5, GAP = 3, LONG_COUNT = 9001 };
enum { OVER_EAGER_COUNT = EAGER_LIMIT / sizeof(int) + 1 };

static int nonblocking;
static MPI_Request request;

#define EITHER(blocking_call, nonblocking_call, ...)                                               \
    (nonblocking ? (nonblocking_call(__VA_ARGS__, &request), MPI_Wait(&request, MPI_STATUS_IGNORE)) \
                 : blocking_call(__VA_ARGS__))

/* One call: integers per rank, and a seed that makes its data unlike any other call's. */
typedef struct {
    int count, root, in_place, varying, seed;
} Call;

/* A block for each rank. Varying blocks lie in reverse, with gaps, and some are empty. */
typedef struct {
    int *memory, total, counts[MOST_RANKS], starts[MOST_RANKS];
} Blocks;

static int count_between(Call call, int a, int b) {
    return call.varying ? (a + b + 1) % 3 * call.count / 2 : call.count;
}

static int datum(Call call, int from, int to, int index) {
    return call.seed * 7919 + from * 100003 + to * 10007 + index;
}

static void put(Call call, int *block, int count, int from, int to) {
    for (int i = 0; i < count; i++) block[i] = datum(call, from, to, i);
}

/* Checks a block, and gives it back to the guards. */
static void take(Call call, int *block, int count, int from, int to) {
    for (int i = 0; i < count; i++) CHECK(block[i] == datum(call, from, to, i));
    memset(block, GUARD, count * sizeof(int));
}

static Blocks blocks_of(Call call, int owner) {
    Blocks blocks = {0};
    for (int i = 0; i < size; i++) {
        int peer = call.varying ? size - 1 - i : i;
        blocks.counts[peer] = count_between(call, owner, peer);
        blocks.starts[peer] = blocks.total;
        blocks.total += blocks.counts[peer] + (call.varying ? GAP : 0);
    }
    blocks.memory = guarded(blocks.total * sizeof(int));
    return blocks;
}

static int *block(const Blocks *blocks, int peer) { return blocks->memory + blocks->starts[peer]; }

static void release_blocks(const Blocks *blocks) {
    CHECK(untouched(blocks->memory, blocks->total * sizeof(int)));
    release(blocks->memory, blocks->total * sizeof(int));
}

static void barrier(Call call) {
    double before = MPI_Wtime();
    MPI_Bcast(&before, 1, MPI_DOUBLE, call.root, WORLD);
    if (rank == call.root) usleep(20);
    EITHER(MPI_Barrier, MPI_Ibarrier, WORLD);
    if (OUR_POLICY) CHECK(MPI_Wtime() - before >= 20e-6);
}

static void bcast(Call call) {
    int *data = guarded(call.count * sizeof(int));
    if (rank == call.root) put(call, data, call.count, rank, 0);
    EITHER(MPI_Bcast, MPI_Ibcast, data, call.count, MPI_INT, call.root, WORLD);
    take(call, data, call.count, call.root, 0);
    release(data, 0);
}

static void sum(Call call, int everyone) {
    int bytes = call.count * sizeof(int), *own = guarded(bytes), *result = guarded(bytes);
    int gets_result = everyone || rank == call.root, in_place = call.in_place && gets_result;
    if (OLD_MPICH && !everyone && call.root != 0) in_place = 0; /* It would crash. */
    const void *from = in_place ? MPI_IN_PLACE : own;
    put(call, own, call.count, rank, 0);
    if (in_place) put(call, result, call.count, rank, 0);
    if (everyone)
        EITHER(MPI_Allreduce, MPI_Iallreduce, from, result, call.count, MPI_INT, MPI_SUM, WORLD);
    else
        EITHER(MPI_Reduce, MPI_Ireduce, from, gets_result ? result : NULL, call.count, MPI_INT,
               MPI_SUM, call.root, WORLD);
    for (int i = 0; gets_result && i < call.count; i++) {
        for (int peer = 0; peer < size; peer++) result[i] -= datum(call, peer, 0, i);
        CHECK(result[i] == 0);
    }
    take(call, own, call.count, rank, 0);
    release(own, 0);
    release(result, gets_result ? bytes : 0);
}

static void reduce(Call call) { sum(call, 0); }
static void allreduce(Call call) { sum(call, 1); }

static void collect(Call call, int everyone) {
    Blocks all = blocks_of(call, call.root);
    int count = all.counts[rank], *own = guarded(count * sizeof(int));
    int gets_result = everyone || rank == call.root, in_place = call.in_place && gets_result;
    const void *from = in_place ? MPI_IN_PLACE : own;
    int *into = gets_result ? all.memory : NULL;
    put(call, in_place ? block(&all, rank) : own, count, rank, 0);
    if (everyone && call.varying)
        MPI_Allgatherv(from, count, MPI_INT, into, all.counts, all.starts, MPI_INT, WORLD);
    else if (everyone)
        EITHER(MPI_Allgather, MPI_Iallgather, from, count, MPI_INT, into, count, MPI_INT, WORLD);
    else if (call.varying)
        MPI_Gatherv(from, count, MPI_INT, into, all.counts, all.starts, MPI_INT, call.root, WORLD);
    else
        MPI_Gather(from, count, MPI_INT, into, count, MPI_INT, call.root, WORLD);
    for (int peer = 0; gets_result && peer < size; peer++)
        take(call, block(&all, peer), all.counts[peer], peer, 0);
    release(own, count * sizeof(int));
    release_blocks(&all);
}

static void gather(Call call) { collect(call, 0); }
static void allgather(Call call) { collect(call, 1); }

static void scatter(Call call) {
    Blocks all = blocks_of(call, call.root);
    int count = all.counts[rank], *own = guarded(count * sizeof(int));
    int is_root = rank == call.root, *from = is_root ? all.memory : NULL;
    void *into = call.in_place && is_root ? MPI_IN_PLACE : own;
    for (int peer = 0; is_root && peer < size; peer++)
        put(call, block(&all, peer), all.counts[peer], 0, peer);
    if (call.varying)
        MPI_Scatterv(from, all.counts, all.starts, MPI_INT, into, count, MPI_INT, call.root, WORLD);
    else
        MPI_Scatter(from, count, MPI_INT, into, count, MPI_INT, call.root, WORLD);
    if (into == own) take(call, own, count, 0, rank);
    for (int peer = 0; is_root && peer < size; peer++)
        take(call, block(&all, peer), all.counts[peer], 0, peer);
    release(own, 0);
    release_blocks(&all);
}

static void alltoall(Call call) {
    Blocks out = blocks_of(call, rank), in = blocks_of(call, rank);
    const void *from = call.in_place ? MPI_IN_PLACE : out.memory;
    for (int peer = 0; peer < size; peer++)
        put(call, block(call.in_place ? &in : &out, peer), in.counts[peer], rank, peer);
    if (call.varying)
        MPI_Alltoallv(from, out.counts, out.starts, MPI_INT, in.memory, in.counts, in.starts,
                      MPI_INT, WORLD);
    else
        EITHER(MPI_Alltoall, MPI_Ialltoall, from, call.count, MPI_INT, in.memory, call.count,
               MPI_INT, WORLD);
    for (int peer = 0; peer < size; peer++)
        take(call, block(&in, peer), in.counts[peer], peer, rank);
    release(out.memory, out.total * sizeof(int));
    release_blocks(&in);
}

static void (*const collectives[])(Call) = {barrier, bcast,     reduce,  allreduce,
                                            gather,  allgather, scatter, alltoall};
static int calls;

static void each_alone(void) {
    for (int i = 0; i < LENGTH(collectives); i++) {
        int is_vector = i < 4, roots = size < MOST_ROOTS ? size : is_vector ? MOST_ROOTS : 2;
        for (int variant = 0; variant < 4 || variant < 2 * roots; variant++) {
            int root = variant / 2 * (size < MOST_ROOTS ? 1 : size / 3 + 1) % size;
            int in_place = variant % 2, varying = variant / 2 % 2;
            collectives[i]((Call){5, root, in_place, varying, calls++});
        }
        collectives[i]((Call){0, 0, 0, 0, calls++});
        if (is_vector || size <= 40)
            collectives[i]((Call){OVER_EAGER_COUNT, size - 1, 1, !nonblocking, calls++});
        if (is_vector) collectives[i]((Call){LONG_COUNT, size / 2 & ~1, 0, 0, calls++});
    }
}

static void large_then_small(void) {
    for (int i = 0; i < LENGTH(collectives); i++) {
        for (int j = 0; j < LENGTH(collectives); j++) {
            if (rank == (i + j) % size) usleep(20);
            collectives[i]((Call){130, i % size, 0, j % 2, calls++});
            collectives[j]((Call){2, j % size, 0, i % 2, calls++});
        }
    }
}

int main(int argc, char **argv) {
    start();
    if (argc == 1) each_alone();
    for (int arg = 1; arg < argc; arg++) {
        nonblocking = strcmp(argv[arg], "nonblocking") == 0;
        if (strcmp(argv[arg], "pairs") == 0)
            large_then_small();
        else
            each_alone();
    }
    return finish();
}
