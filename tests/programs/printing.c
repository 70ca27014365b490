/* Usage: printing ENDING
 * Each rank prints lines in pieces, with calls between. Then the job ends in the way named. */

#include "check.h"
#include <signal.h>

enum { LINES = 100, LONG_LINE = 3000 };

static int descend(int levels) {
    volatile char frame[1024] = {0};
    return levels ? descend(levels - 1) + frame[0] : 0;
}

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2);
    for (int line = 0; line < LINES; line++) {
        printf("rank %d", rank);
        fprintf(stderr, "note %d", rank);
        MPI_Barrier(WORLD);
        printf(" line %0*d\n", line % 10 ? 1 : LONG_LINE, line);
        fputs(" ends\n", stderr);
    }
    printf("rank %d unfinished", rank);
    MPI_Barrier(WORLD);
    if (rank == 1 && !strcmp(argv[1], "abort")) MPI_Abort(WORLD, 9);
    if (rank == 1 && !strcmp(argv[1], "crash")) raise(SIGSEGV);
    if (rank == 1 && !strcmp(argv[1], "overflow")) descend(1 << 30);
    if (rank == 1 && !strcmp(argv[1], "_exit")) _exit(3);
    if (rank == 2 && strcmp(argv[1], "deadlock")) pause();
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    return finish();
}
