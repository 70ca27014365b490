/* Usage: misbehave HOW
 * Rank 1 goes wrong in the way named, while rank 0 waits for a message from it. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TAG = 7, LONG_BYTES = 1 << 16, PAGE = 4096 };

static char buffer[LONG_BYTES];
static const char *how;

static int told(const char *name)
{
    return strcmp(how, name) == 0;
}

/* A buffer whose last page has only these rights. Prints that page's address. */
static char *ending_badly(int rights)
{
    char *start = mmap(NULL, LONG_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(start + LONG_BYTES - PAGE, PAGE, rights);
    printf("bad page %p\n", (void *)(start + LONG_BYTES - PAGE));
    return start;
}

static void announce(void)
{
    printf("ready\n");
    fflush(stdout);
}

static void go_wrong(void)
{
    if (told("deadlock"))
        MPI_Recv(buffer, 1, MPI_CHAR, 0, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (told("abort"))
        MPI_Abort(MPI_COMM_WORLD, 42);
    if (told("crash"))
        raise(SIGSEGV);
    if (told("exit-0"))
        exit(0);
    if (told("exit-3"))
        exit(3);
    if (told("bad-send"))
        MPI_Send(ending_badly(PROT_NONE), LONG_BYTES, MPI_CHAR, 0, TAG, MPI_COMM_WORLD);
    if (told("bad-receive"))
        MPI_Sendrecv(buffer, LONG_BYTES, MPI_CHAR, 1, TAG, ending_badly(PROT_READ), LONG_BYTES,
                     MPI_CHAR, 1, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    while (told("sleep-forever"))
        sleep(86400);
    if (told("hang")) {
        announce();
        pause();
    }
    if (told("poll-forever")) {
        MPI_Request request;
        MPI_Irecv(buffer, 1, MPI_CHAR, 0, 9, MPI_COMM_WORLD, &request);
        announce();
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    MPI_Send(buffer, 1, MPI_CHAR, 0, TAG, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    how = argv[1];
    const char *launched_as = getenv("MATCHWIRE_RANK");
    if (told("no-init") && launched_as && atoi(launched_as) == 1)
        return 0;
    if (told("exit-early") && launched_as && atoi(launched_as) == 1)
        return 4;
    if (told("exit-early"))
        pause(); /* A rank that is busy outside MPI must not hold up the end. */

    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        printf("rank 0 waits\n");
        MPI_Recv(buffer, LONG_BYTES, MPI_CHAR, 1, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        usleep(100);
        go_wrong();
    }
    MPI_Finalize();
    return told("fail-late") && rank == 1 ? 5 : 0;
}
