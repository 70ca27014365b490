/* What two ranks do besides MPI: threads, child processes, and waiting on a named pipe. */

#include "check.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

enum { ROUNDS = 50 };

static atomic_int is_done;

static void *exchange(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        int value = round + rank;
        MPI_Sendrecv_replace(&value, 1, MPI_INT, !rank, 0, !rank, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(value == round + !rank);
    }
    is_done = 1;
    return unused;
}

/* The first thread uses clocks and sleeps while another is in MPI. */
static void threads(void) {
    pthread_t helper;
    pthread_create(&helper, NULL, exchange, NULL);
    for (double last = 0; !is_done; usleep(1)) {
        double now = MPI_Wtime();
        CHECK(now >= last);
        last = now;
    }
    pthread_join(helper, NULL);

    int total = 0;
#pragma omp parallel for num_threads(3)
    for (int i = 0; i < 3; i++) {
#pragma omp critical
        {
            int sum;
            MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, WORLD);
            total += sum;
        }
    }
    CHECK(total == 3 * size);
}

/* The receive is pending across the fork, and still fills the parent's buffer. */
static void children(void) {
    int value = -1, status;
    char line[8] = "";
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, !rank, 0, WORLD, &request);
    pid_t child = fork();
    if (child == 0) exit(usleep(10) + 7);
    CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
    FILE *output = popen("sleep 0.01; echo hello", "r");
    CHECK(fgets(line, sizeof line, output) && !strcmp(line, "hello\n") && pclose(output) == 0);
    MPI_Send(&rank, 1, MPI_INT, !rank, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(value == !rank);
}

/* Rank 0 waits on the pipe for an answer to a message that it has only just sent. */
static void pipe_and_messages(const char *path) {
    for (int round = 0; round < 5; round++) {
        int value = round;
        if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
        if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        FILE *named = fopen(path, rank == 0 ? "r" : "w");
        CHECK(named);
        // cppcheck-suppress IOWithoutPositioning
        CHECK((rank == 0 ? fgetc(named) : fputc(value, named)) == round);
        fclose(named);
        MPI_Barrier(WORLD);
    }
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (argc > 1) {
        pipe_and_messages(argv[1]);
    } else {
        threads();
        children();
    }
    return finish();
}
