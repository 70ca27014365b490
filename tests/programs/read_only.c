/* An accumulate that changes nothing writes nothing: a write to these pages would end the job. */

#include "check.h"
#include <sys/mman.h>

enum { PAGE = 4096, BYTES = 2 * PAGE, LONGS = PAGE / sizeof(long) };

static MPI_Win window;
static unsigned char result[BYTES], same[BYTES], zeros[BYTES];

static void reads(MPI_Datatype type, int width, int count, int at, int peer) {
    memset(result, 0, BYTES);
    MPI_Get_accumulate(NULL, 0, type, result, count, type, peer, at, count, type, MPI_NO_OP, window);
    MPI_Win_flush(peer, window);
    CHECK(memcmp(result, same + at, count * width) == 0);
}

static void changes_nothing(MPI_Datatype type, int count, int at, int peer) {
    MPI_Accumulate(zeros, count, type, peer, at, count, type, MPI_SUM, window);
    MPI_Accumulate(same + at, count, type, peer, at, count, type, MPI_MAX, window);
    MPI_Accumulate(same + at, count, type, peer, at, count, type, MPI_REPLACE, window);
    MPI_Compare_and_swap(zeros, zeros, result, type, peer, at, window);
    MPI_Compare_and_swap(same + at, same + at, result, type, peer, at, window);
    MPI_Win_flush(peer, window);
}

/* Its first page is writable, and its second is not. */
static void changes_some(const long *own, int peer) {
    static long operands[2 * LONGS];
    for (int stride = 2; stride < 200; stride *= 50) {
        for (int i = 0; i < 2 * LONGS; i++) operands[i] = i < LONGS && i % stride == 1 ? i : 0;
        long before[LONGS];
        memcpy(before, own, PAGE);
        MPI_Barrier(WORLD);
        MPI_Accumulate(operands, 2 * LONGS, MPI_LONG, peer, 0, 2 * LONGS, MPI_LONG, MPI_BXOR, window);
        MPI_Win_flush(peer, window);
        MPI_Barrier(WORLD);
        MPI_Win_sync(window);
        for (int i = 0; i < LONGS; i++) CHECK(own[i] == (before[i] ^ operands[i]));
    }
}

/* A read comes after the same rank's earlier accumulates, and before its later ones. */
static void reads_in_order(int peer) {
    long value = 0, one = 1, seen[8];
    MPI_Accumulate(&value, 1, MPI_LONG, peer, 0, 1, MPI_LONG, MPI_REPLACE, window);
    for (int i = 0; i < LENGTH(seen); i++) {
        MPI_Fetch_and_op(NULL, &seen[i], MPI_LONG, peer, 0, MPI_NO_OP, window);
        MPI_Accumulate(&one, 1, MPI_LONG, peer, 0, 1, MPI_LONG, MPI_SUM, window);
    }
    MPI_Win_flush(peer, window);
    for (int i = 0; i < LENGTH(seen); i++) CHECK(seen[i] == i);
}

int main(void) {
    start();
    int peer = (rank + 1) % size;
    unsigned char *pages =
        mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < BYTES; i++) pages[i] = same[i] = pattern(1, i) | 1;
    CHECK(mprotect(pages + PAGE, PAGE, PROT_READ) == 0);
    MPI_Win_create(pages, BYTES, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_lock_all(0, window);
    reads_in_order(peer);

    const MPI_Datatype types[] = {MPI_LONG, MPI_INT, MPI_SHORT, MPI_SIGNED_CHAR};
    /* First as atomic operations, then guarded, since it is long or is not aligned. */
    const int counts[] = {1, 8, 200, 1}, places[] = {PAGE, PAGE + 8, PAGE, PAGE + 1};
    for (int way = 0; way < LENGTH(counts); way++)
        for (int i = 0; i < LENGTH(types); i++) {
            reads(types[i], 8 >> i, counts[way], places[way], peer);
            changes_nothing(types[i], counts[way], places[way], peer);
        }
    reads(MPI_C_DOUBLE_COMPLEX, 16, 3, PAGE, peer);
    reads_in_order(peer);
    MPI_Barrier(WORLD);
    changes_some((long *)pages, peer);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return finish();
}
