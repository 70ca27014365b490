/* Buffers at every offset in a beat, side by side in one word, and at the ends of pages.
 * Arguments: the width of a beat in bytes, and how many pairs of offsets to step by. */

#include "check.h"
#include <sys/mman.h>

enum { BATCH = 32, SLOT = 512, BURST_PAGE = 4096 };

static void send_by(int rendezvous, const void *bytes, int length, int tag) {
    (rendezvous ? MPI_Ssend : MPI_Send)(bytes, length, MPI_BYTE, 1, tag, WORLD);
}

static void sweep(int beat, int step) {
    static _Alignas(SLOT) unsigned char slots[BATCH][SLOT];
    int span = 2 * beat + 1;
    for (int first = 0; first < span * span; first += BATCH * step) {
        int offsets[BATCH], lengths[BATCH];
        MPI_Request requests[BATCH];
        memset(slots, GUARD, sizeof slots);
        for (int i = 0; i < BATCH; i++) {
            int pair = first + i * step, source = pair % span, target = pair / span % span;
            offsets[i] = GUARD_BYTES + (rank == 0 ? source : target);
            lengths[i] = (2 * source + 5 * target) % span;
            if (rank == 1)
                MPI_Irecv(slots[i] + offsets[i], span, MPI_BYTE, 0, i, WORLD, &requests[i]);
        }
        MPI_Barrier(WORLD);
        for (int i = 0; i < BATCH; i++) {
            unsigned char *bytes = slots[i] + offsets[i];
            if (rank == 0) {
                fill(bytes, lengths[i], first + i);
                send_by(i % 2, bytes, lengths[i], i);
                continue;
            }
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
            CHECK(holds(bytes, lengths[i], first + i) && untouched(slots[i], offsets[i]));
            CHECK(untouched(bytes + lengths[i], SLOT - offsets[i] - lengths[i]));
        }
    }
}

static void neighbours_share_a_word(void) {
    unsigned char *word = guarded(8);
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++) {
        if (rank == 0) fill(word + 3 * i, 3, i);
        if (rank == 1) MPI_Irecv(word + 3 * i, 3, MPI_BYTE, 0, i, WORLD, &requests[i]);
    }
    MPI_Barrier(WORLD);
    for (int i = 0; rank == 0 && i < 2; i++)
        MPI_Isend(word + 3 * i, 3, MPI_BYTE, 1, i, WORLD, &requests[i]);
    for (int i = 0; i < 2; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    CHECK(holds(word, 3, 0) && holds(word + 3, 3, 1));
    release(word, 6);
}

/* Pages between two that no one may touch. */
static void page_ends(void) {
    int page = sysconf(_SC_PAGESIZE), usable = 4 * page, lengths[] = {2, 4096, 8193};
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    unsigned char *pages = mmap(NULL, usable + 2 * page, PROT_NONE, flags, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages += page, usable, PROT_READ | PROT_WRITE) == 0);
    for (int i = 0; i < LENGTH(lengths); i++) {
        int length = lengths[i], offsets[] = {0, BURST_PAGE - 1, usable - length};
        for (int round = 0; round < 2 * LENGTH(offsets); round++) {
            int place = round / 2;
            unsigned char *bytes = pages + offsets[place];
            memset(pages, GUARD, usable);
            if (rank == 0) {
                fill(bytes, length, place);
                send_by(round % 2, bytes, length, 0);
                continue;
            }
            MPI_Recv(bytes, length, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
            CHECK(holds(bytes, length, place) && untouched(pages, offsets[place]));
            CHECK(untouched(bytes + length, usable - offsets[place] - length));
        }
    }
}

int main(int argc, char **argv) {
    start();
    CHECK(argc == 3);
    sweep(atoi(argv[1]), atoi(argv[2]));
    neighbours_share_a_word();
    page_ends();
    return finish();
}
