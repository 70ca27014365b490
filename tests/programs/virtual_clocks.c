/* Checks that clocks and sleeps follow virtual time. In real time it would take five hours. */
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { HOUR = 3600 };

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static double monotonic(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static double calendar(void)
{
    return read_clock(CLOCK_REALTIME);
}

static double time_of_day(void)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    return now.tv_sec + 1e-6 * now.tv_usec;
}

static void sleep_five_hours(void)
{
    struct timespec hour = {HOUR, 0}, deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += HOUR;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
    clock_nanosleep(CLOCK_REALTIME, 0, &hour, NULL);
    nanosleep(&hour, NULL);
    usleep(HOUR * 1000000u);
    sleep(HOUR);
}

static void every_clock_sees_every_sleep(void)
{
    double (*clocks[])(void) = {MPI_Wtime, monotonic, calendar, time_of_day};
    double before[4];
    time_t date = time(NULL);
    for (int i = 0; i < 4; i++)
        before[i] = clocks[i]();
    sleep_five_hours();
    for (int i = 0; i < 4; i++) {
        double error = clocks[i]() - before[i] - 5 * HOUR;
        assert(-2e-6 < error && error < 2e-6);
    }
    assert(time(NULL) - date == 5 * HOUR);

    struct timespec invalid = {0, -1};
    assert(nanosleep(&invalid, NULL) == -1);
}

static void a_loop_on_a_clock_ends_on_time(double seconds)
{
    double start = MPI_Wtime();
    while (MPI_Wtime() - start < seconds)
        ;
    assert(MPI_Wtime() - start < 1.02 * seconds);
}

static void polling_outlasts_a_sleeping_peer(int rank)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (rank == 0) {
        MPI_Request request;
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        double waited = MPI_Wtime() - start;
        assert(0.04999 < waited && waited < 0.05001);
    } else {
        usleep(50000);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

static void *sleep_for_good(void *unused)
{
    sleep(HOUR);
    return unused;
}

static void a_sleeping_thread_can_be_cancelled(void)
{
    double start = MPI_Wtime();
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, sleep_for_good, NULL);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    assert(result == PTHREAD_CANCELED && MPI_Wtime() - start < 1);
}

int main(int argc, char **argv)
{
    double launched = monotonic();
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    assert(launched <= monotonic() && monotonic() < launched + 600);
    if (rank == 0)
        printf("the date is %ld\n", (long)time(NULL));

    every_clock_sees_every_sleep();
    polling_outlasts_a_sleeping_peer(rank);
    a_loop_on_a_clock_ends_on_time(rank == 0 ? 10e-6 : 0.02);
    a_sleeping_thread_can_be_cancelled();

    double last = monotonic();
    MPI_Finalize();
    assert(monotonic() >= last);
    return 0;
}
