/* Calls from a signal handler or a second thread, while rank 0 is inside MPI, and calls that are
 * missing. The argument says which. */

#include "check.h"
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

static MPI_Comm reversed;

static void asks(int is_main) {
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int value, length;
    CHECK(!MPI_Initialized(&value) && value && !MPI_Finalized(&value) && !value);
    CHECK(!MPI_Query_thread(&value) && value == MPI_THREAD_SINGLE);
    CHECK(!MPI_Is_thread_main(&value) && value == is_main);
    CHECK(!MPI_Get_version(&value, &length) && !MPI_Get_library_version(text, &length));
    CHECK(!MPI_Comm_rank(reversed, &value) && value == size - 1);
    CHECK(!MPI_Comm_size(WORLD, &value) && value == size && MPI_Wtime() > 0);
    CHECK(!MPI_Get_processor_name(text, &length) && strcmp(text, "node0") == 0);
    CHECK(!MPI_Error_string(MPI_ERR_TAG, text, &length) && strstr(text, "MPI_ERR_TAG"));
}

static void *watchdog(void *unused) {
    asks(0);
    MPI_Abort(WORLD, 9);
    return unused;
}

static void aborts(int number) { asks(number == SIGSEGV), MPI_Abort(WORLD, 9); }
static void finalizes(int number) { (void)number, MPI_Finalize(); }

static void waits_for_watchdog(int number) {
    pthread_t thread;
    (void)number, pthread_create(&thread, NULL, watchdog, NULL), pthread_join(thread, NULL);
}

/* The library itself reads a payload this short. */
static void fault_inside(void (*handler)(int)) {
    signal(SIGSEGV, handler);
    MPI_Send(mmap(NULL, 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, MPI_INT, 1, 0, WORLD);
}

static jmp_buf recovery;
static void jumps(MPI_Comm *comm, int *code, ...) { (void)comm, longjmp(recovery, *code); }

static void *communicates(void *unused) { return MPI_Barrier(MPI_COMM_SELF), unused; }

static void jump_out_of_handler(void) {
    MPI_Errhandler handler;
    pthread_t thread;
    MPI_Comm_create_errhandler(jumps, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (!setjmp(recovery)) MPI_Bcast(NULL, 0, MPI_INT, size, WORLD), CHECK(0);
    if (!setjmp(recovery)) MPI_Comm_call_errhandler(WORLD, MPI_ERR_OTHER), CHECK(0);
    if (!setjmp(recovery)) MPI_Comm_rank(WORLD, NULL), CHECK(0);
    pthread_create(&thread, NULL, communicates, NULL);
    pthread_join(thread, NULL);
}

static void poll_missing_call(void) {
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm other = WORLD;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other);
    CHECK(other == MPI_COMM_NULL);
    while (MPI_Lookup_name("server", MPI_INFO_NULL, port)) continue;
}

int main(int argc, char **argv) {
    start();
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
#define IS(name) (rank == 0 && argc == 2 && strcmp(argv[1], name) == 0)
    if (IS("handler")) fault_inside(aborts);
    if (IS("watchdog")) fault_inside(waits_for_watchdog);
    if (IS("finalize")) fault_inside(finalizes);
    if (IS("jump")) jump_out_of_handler();
    if (IS("missing")) poll_missing_call();
    return finish();
}
