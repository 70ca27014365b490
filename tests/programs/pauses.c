/* Usage: pauses KIND
 * Every way to pause passes the rank's one clock by what it asks, and ends when it should. */

#define _GNU_SOURCE
#include "check.h"
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <threads.h>

enum { MS = 1000000, PAUSE_MS = 20 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, taken = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static atomic_int flag;
static int pipe_ends[2];

static struct timespec in_ms(clockid_t clock, long ms) {
    struct timespec time;
    clock_gettime(clock, &time);
    long ns = time.tv_nsec + ms % 1000 * MS;
    return (struct timespec){time.tv_sec + ms / 1000 + ns / (1000 * MS), ns % (1000 * MS)};
}

static void *nap(void *ms) {
    usleep((long)ms * 1000);
    return NULL;
}

/* Says whether the time ran out. */
static int wait_in_way(int way, long ms) {
    struct timespec calendar = in_ms(CLOCK_REALTIME, ms), steady = in_ms(CLOCK_MONOTONIC, ms);
    struct pollfd readable = {pipe_ends[0], POLLIN, 0};
    struct epoll_event event = {EPOLLIN, {0}};
    int result, set;
    fd_set reads;
    switch (way) {
    case 0:
    case 1:
        pthread_mutex_lock(&mutex);
        result = way ? pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &steady)
                     : pthread_cond_timedwait(&condition, &mutex, &calendar);
        pthread_mutex_unlock(&mutex);
        return result == ETIMEDOUT;
    case 2:
        return sem_timedwait(&semaphore, &calendar) && errno == ETIMEDOUT;
    case 3:
        return syscall(SYS_futex, &flag, FUTEX_WAIT_BITSET, 0, &steady, NULL, -1) && errno == ETIMEDOUT;
    case 4:
        steady = (struct timespec){ms / 1000, ms % 1000 * MS};
        return syscall(SYS_futex, &flag, FUTEX_WAIT, 0, &steady) && errno == ETIMEDOUT;
    case 6:
        return poll(&readable, 1, (int)ms) == 0;
    case 5:
        FD_ZERO(&reads);
        FD_SET(pipe_ends[0], &reads);
        result = select(pipe_ends[0] + 1, &reads, NULL, NULL, &(struct timeval){ms / 1000, ms % 1000 * 1000});
        CHECK(result == !!FD_ISSET(pipe_ends[0], &reads));
        return result == 0;
    default:
        set = epoll_create1(0);
        epoll_ctl(set, EPOLL_CTL_ADD, pipe_ends[0], &event);
        result = epoll_wait(set, &event, 1, (int)ms);
        close(set);
        return result == 0;
    }
}

static void *wake_in_every_way(void *unused) {
    usleep(PAUSE_MS * 1000);
    pthread_mutex_lock(&mutex);
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    sem_post(&semaphore);
    flag = 1;
    syscall(SYS_futex, &flag, FUTEX_WAKE, 1);
    CHECK(write(pipe_ends[1], "", 1) == 1);
    return unused;
}

static void check_passed(double since, double least, double most) {
    double passed = MPI_Wtime() - since;
    CHECK(least - 1e-6 <= passed && passed < most);
}

static void limits(void) {
    const double pause = PAUSE_MS * 1e-3;
    for (int way = 0; way < 8; way++) {
        flag = 0;
        CHECK(!sem_init(&semaphore, 0, 0) && !pipe(pipe_ends));
        double start = MPI_Wtime();
        CHECK(wait_in_way(way, PAUSE_MS));
        check_passed(start, pause, 1.1 * pause);

        pthread_t waker;
        start = MPI_Wtime();
        pthread_create(&waker, NULL, wake_in_every_way, NULL);
        CHECK(!wait_in_way(way, 100000));
        pthread_join(waker, NULL);
        check_passed(start, pause, 50);
    }
    double start = MPI_Wtime();
    struct timespec deadline = in_ms(CLOCK_REALTIME, PAUSE_MS);
    pthread_mutex_lock(&taken);
    CHECK(pthread_mutex_timedlock(&taken, &deadline) == ETIMEDOUT);
    poll(NULL, 0, PAUSE_MS);
    select(0, NULL, NULL, NULL, &(struct timeval){0, PAUSE_MS * 1000});
    thrd_sleep(&(struct timespec){0, PAUSE_MS * MS}, NULL);
    check_passed(start, 4 * pause, 4.4 * pause);

    struct itimerspec timer = {{0, 0}, in_ms(CLOCK_MONOTONIC, 100000)};
    int descriptor = timerfd_create(CLOCK_MONOTONIC, 0);
    timerfd_settime(descriptor, TFD_TIMER_ABSTIME, &timer, NULL);
    CHECK(!timerfd_gettime(descriptor, &timer) && timer.it_value.tv_sec > 50 && timer.it_value.tv_sec <= 100);

    /* As an event loop does it, until its clock has got there. */
    int rounds = 0;
    for (double end = MPI_Wtime() + pause, left; (left = end - MPI_Wtime()) > 0;) {
        CHECK(++rounds < 1000);
        timer.it_value = (struct timespec){0, (long)(left * 1e9) + 100 * 1000};
        timerfd_settime(descriptor, 0, &timer, NULL);
        CHECK(poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, -1) == 1);
    }
}

static void *watch(void *unused) {
    sleep(86400);
    CHECK(!"the watchdog sleeps on");
    return unused;
}

static void *beat(void *unused) {
    while (!flag) usleep(1000);
    return unused;
}

static double exchanges(void) {
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    for (int i = 0; i < 300; i++) MPI_Barrier(WORLD);
    return MPI_Wtime() - start;
}

static void threads(void) {
    pthread_t one, other;
    double start = MPI_Wtime();
    pthread_create(&one, NULL, nap, (void *)30);
    pthread_create(&other, NULL, nap, (void *)50);
    pthread_join(one, NULL), pthread_join(other, NULL);
    /* Side by side, unless the first has ended before the second could start. */
    check_passed(start, 0.05, 0.081);

    double alone = exchanges();
    pthread_create(&one, NULL, beat, NULL);
    CHECK(exchanges() < 1.01 * alone);
    flag = 1;
    pthread_join(one, NULL);

    pthread_create(&one, NULL, watch, NULL);
    CHECK(system("sleep 0.1") == 0);
}

static void *touch_after_a_nap(void *path) {
    usleep(20000);
    fclose(fopen(path, "w"));
    return NULL;
}

/* A thread's sleep ends while another waits in MPI for what that sleep holds up. */
static void during_a_call(char *path) {
    if (rank == 0) {
        pthread_t helper;
        pthread_create(&helper, NULL, touch_after_a_nap, path);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        pthread_join(helper, NULL);
    } else {
        while (access(path, F_OK)) poll(NULL, 0, 1);
        CHECK(MPI_Wtime() >= 0.02);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    }
}

static sigjmp_buf way_out;

static void note(int signal) { flag = signal; }
static void jump(int signal) { siglongjmp(way_out, signal); }

static void outside(void) {
    /* Calls come between the naps, so only the child shows what they are for. */
    pid_t child = fork();
    if (child == 0) usleep(100000), _exit(0);
    int naps = 0;
    for (; waitpid(child, NULL, WNOHANG) == 0; naps++) {
        CHECK(naps < 1000);
        usleep(20000);
        MPI_Iprobe(0, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
    }

    const struct itimerval soon = {{0, 0}, {0, 50000}};
    double start = MPI_Wtime();
    signal(SIGALRM, note);
    setitimer(ITIMER_REAL, &soon, NULL);
    CHECK(sleep(100000) > 90000 && flag);
    check_passed(start, 0, 100);

    signal(SIGALRM, jump);
    setitimer(ITIMER_REAL, &soon, NULL);
    if (!sigsetjmp(way_out, 1)) sleep(100000);
    MPI_Barrier(WORLD);
}

/* As for a debugger: up to a minute of naps, for something that the program cannot tell of. */
static void for_a_file(const char *path) {
    puts("waiting");
    for (int naps = 0; access(path, F_OK); naps++) {
        CHECK(naps < 600);
        usleep(100000);
    }
}

int main(int argc, char **argv) {
    start();
    CHECK(argc >= 2);
    if (!strcmp(argv[1], "limits")) limits();
    if (!strcmp(argv[1], "threads")) threads();
    if (!strcmp(argv[1], "during-a-call")) during_a_call(argv[2]);
    if (!strcmp(argv[1], "outside")) outside();
    if (!strcmp(argv[1], "for-a-file")) for_a_file(argv[2]);
    return finish();
}
