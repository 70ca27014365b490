/* Usage: crossing [SHIFTS]
 * Each rank sends messages of many sizes to each of the next SHIFTS ranks, or else to all. They
 * share a tag, so they must arrive in order. */

#include "check.h"

static const int SIZES[] = {20000, 0, 8, 2049, 100};

int main(int argc, char **argv) {
    start();
    int shifts = argc > 1 ? atoi(argv[1]) : size;
    for (int shift = 1; shift <= shifts; shift++) {
        int to = (rank + shift) % size, from = (rank + size - shift % size) % size;
        unsigned char *out[LENGTH(SIZES)], *in[LENGTH(SIZES)];
        MPI_Request requests[LENGTH(SIZES)][2];
        for (int n = 0; n < LENGTH(SIZES); n++) {
            fill(out[n] = guarded(SIZES[n]), SIZES[n], rank + size * n);
            in[n] = guarded(SIZES[n]);
            MPI_Irecv(in[n], SIZES[n], MPI_BYTE, from, 0, WORLD, &requests[n][0]);
            MPI_Isend(out[n], SIZES[n], MPI_BYTE, to, 0, WORLD, &requests[n][1]);
        }
        for (int n = 0; n < LENGTH(SIZES); n++) {
            MPI_Status statuses[2];
            MPI_Waitall(2, requests[n], statuses);
            CHECK(holds(in[n], SIZES[n], from + size * n));
            release(in[n], SIZES[n]);
            release(out[n], SIZES[n]);
        }
    }
    return finish();
}
