/* Prints what its launcher has told it. With the argument "signals", it first waits for two. */

#include "check.h"
#include <signal.h>

static volatile sig_atomic_t heard[2];

static void hear(int signal) { heard[signal == SIGUSR2] = 1; }

int main(int argc, char **argv) {
    signal(SIGUSR1, hear), signal(SIGUSR2, hear);
    start();
    if (argc > 1 && !strcmp(argv[1], "signals")) {
        MPI_Barrier(WORLD);
        if (rank == 0) puts("ready");
        while (!heard[0] || !heard[1]) usleep(1000);
    }
    /* A long message, so that DMA must find this very process. */
    static unsigned char out[1 << 16], in[1 << 16];
    fill(out, LENGTH(out), rank);
    int before = (rank + size - 1) % size, *application, found;
    MPI_Sendrecv(out, LENGTH(out), MPI_BYTE, (rank + 1) % size, 0, in, LENGTH(in), MPI_BYTE, before, 0,
                 WORLD, MPI_STATUS_IGNORE);
    CHECK(holds(in, LENGTH(in), before));

    char folder[4096];
    const char *a = getenv("A"), *b = getenv("B");
    MPI_Comm_get_attr(WORLD, MPI_APPNUM, &application, &found);
    CHECK(found && getcwd(folder, sizeof folder));
    printf("%d/%d app=%d A=%s B=%s in=%s", rank, size, *application, a ? a : "", b ? b : "",
           strrchr(folder, '/') + 1);
    for (int i = 1; i < argc; i++) printf(" %s", argv[i]);
    puts("");
    MPI_Finalize();
}
