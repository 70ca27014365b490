/* The rank's clock follows its threads' CPU time, as if each had a core. */

#include "check.h"
#include <pthread.h>
#include <sys/wait.h>

static const double WORK = 0.1;

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static void *work(void *unused) {
    for (double start = cpu_seconds(); cpu_seconds() - start < WORK;)
        for (volatile int i = 0; i < 10000; i++) continue;
    return unused;
}

static void work_in_an_operation(void *in, void *out, int *count, MPI_Datatype *type) {
    (void)in, (void)out, (void)count, (void)type;
    work(NULL);
}

static void check_took(double *since, double least, double most) {
    double now = MPI_Wtime(), units = (now - *since) / WORK;
    if (units < least || units > most) fprintf(stderr, "took %f\n", units);
    CHECK(least <= units && units <= most);
    MPI_Barrier(WORLD);
    *since = MPI_Wtime();
}

int main(void) {
    /* The rank need not be the process that was started. */
    int status;
    if (fork()) return wait(&status) < 0 || status != 0;
    start();
    pthread_t workers[3];
    double since = MPI_Wtime();
    work(NULL);
    check_took(&since, 0.9, 1.25);

    for (int i = 0; i < 2; i++) {
        pthread_create(workers, NULL, work, NULL);
        pthread_join(workers[0], NULL);
    }
    check_took(&since, 1.8, 2.5);

    for (int i = 0; i < 3; i++) pthread_create(workers + i, NULL, work, NULL);
    for (int i = 0; i < 3; i++) pthread_join(workers[i], NULL);
    check_took(&since, 0.9, 1.9);

    /* Work that is done during calls is not lost. */
    pthread_create(workers, NULL, work, NULL);
    for (int i = 0; i < 2000; i++) MPI_Barrier(WORLD);
    pthread_join(workers[0], NULL);
    check_took(&since, 0.9, 1.5);

    /* Sleeps and ticks both give the other ranks their turns, and must not cross. */
    for (int i = 0; i < 3; i++) usleep(100000), work(NULL);
    check_took(&since, 5.7, 6.75);

    MPI_Op operation;
    MPI_Op_create(work_in_an_operation, 1, &operation);
    MPI_Allreduce(&rank, &(int){0}, 1, MPI_INT, operation, WORLD);
    check_took(&since, 0.9, 1.25);
    return finish();
}
