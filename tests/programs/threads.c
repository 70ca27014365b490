/* MPI_THREAD_MULTIPLE. Each argument names a case; with none, all those run that end well. */

#include "check.h"
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

enum { THREADS = 3, ROUNDS = 6, LONG = 3 * EAGER_LIMIT };

static int next, previous;
static MPI_Comm comms[THREADS];
static MPI_Win window;

typedef void Work(int thread);
static Work *work;

static void *run(void *thread) { return work((int)(long)thread), NULL; }

static void in_threads(int count, Work *each) {
    pthread_t threads[THREADS];
    work = each;
    for (long i = 1; i < count; i++) pthread_create(threads + i, NULL, run, (void *)i);
    each(0);
    for (int i = 1; i < count; i++) pthread_join(threads[i], NULL);
}

static int receive(int source, int tag) {
    int value;
    MPI_Recv(&value, 1, MPI_INT, source, tag, WORLD, MPI_STATUS_IGNORE);
    return value;
}

static void give(int value, int dest, int tag) { MPI_Ssend(&value, 1, MPI_INT, dest, tag, WORLD); }

/* Every rank's first thread blocks until another rank's second one has got on. */
static void messages(int thread) {
    unsigned char bytes[LONG];
    for (int round = 0; round < ROUNDS; round++) {
        int length = round % 2 ? LONG : 8;
        if (thread == 0) {
            MPI_Recv(bytes, LONG, MPI_BYTE, previous, MPI_ANY_TAG, comms[0], MPI_STATUS_IGNORE);
            CHECK(holds(bytes, length, previous + round));
        } else if (thread == 1) {
            fill(bytes, length, rank + round);
            MPI_Ssend(bytes, length, MPI_BYTE, next, round, comms[0]);
            CHECK(receive(rank, 0) == round);
        } else {
            give(round, rank, 0);
        }
    }
}

/* Two threads compete for the same messages, of which each must go to one. */
static atomic_int claimed;

static void probes(int thread) {
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Message message;
        int value, found = 0;
        if (thread == 2) {
            give(1 << 2 * round, next, 1), give(2 << 2 * round, next, 1);
            continue;
        }
        if (thread == 0) MPI_Mprobe(MPI_ANY_SOURCE, 1, WORLD, &message, MPI_STATUS_IGNORE);
        while (thread == 1 && !found)
            MPI_Improbe(previous, 1, WORLD, &found, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        claimed += value;
    }
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    int bytes;
    MPI_Type_size(*type, &bytes);
    for (int i = 0; i < *count; i++) ((int *)inout)[i] += ((int *)in)[i] * bytes / 4;
}

static void check_sum(MPI_Comm comm, int value, MPI_Op op) {
    int sum, members;
    MPI_Comm_size(comm, &members);
    MPI_Allreduce(&value, &sum, 1, MPI_INT, op, comm);
    CHECK(sum == value * members);
}

/* The ranks' threads come to their communicators in different orders. */
static void collectives(int thread) {
    MPI_Op op;
    MPI_Op_create(add, 1, &op);
    usleep(20 * ((thread + rank) % THREADS));
    for (int round = 0; round < ROUNDS; round++)
        check_sum(comms[thread], 10 * thread + round, round % 2 ? op : MPI_SUM);
    MPI_Op_free(&op);
}

static void creation(int thread) {
    MPI_Comm made[5];
    MPI_Group all;
    MPI_Comm_group(WORLD, &all);
    usleep(20 * ((thread + rank) % THREADS));
    MPI_Comm_dup(comms[thread], made);
    MPI_Comm_create_group(WORLD, all, thread, made + 1);
    MPI_Comm_split(comms[thread], rank % 2, 0, made + 2);
    MPI_Intercomm_create(made[2], 0, WORLD, 1 - rank % 2, thread, made + 3);
    MPI_Intercomm_merge(made[3], rank % 2, made + 4);
    for (int i = 0; i < LENGTH(made); i++) {
        if (i != 3) check_sum(made[i], 10 * thread + i, MPI_SUM);
        MPI_Comm_free(made + i);
    }
    MPI_Group_free(&all);
}

/* Under an exclusive lock, the rank's own threads must still exclude one another. */
static void accumulates(int thread) {
    short one = 1, old;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Fetch_and_op(&one, &old, MPI_SHORT, next, 0, MPI_SUM, window);
        thread ? MPI_Win_flush(next, window) : MPI_Win_flush_all(window);
    }
}

static void windows(void) {
    short *total;
    MPI_Win_allocate(sizeof *total, 1, MPI_INFO_NULL, WORLD, &total, &window);
    *total = 0;
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
    in_threads(THREADS, accumulates);
    MPI_Win_unlock(next, window);
    MPI_Win_fence(0, window);
    CHECK(*total == THREADS * ROUNDS);
    MPI_Win_free(&window);
}

static char path[256];
static MPI_File common;

/* Each thread has a handle of its own for a collective write, and shares one with the others. */
static void writes(int thread) {
    MPI_File own;
    int value = THREADS * rank + thread, mode = MPI_MODE_WRONLY;
    usleep(20 * ((thread + rank) % THREADS));
    MPI_File_open(comms[thread], path, mode, MPI_INFO_NULL, &own);
    MPI_File_write_at_all(own, (THREADS * size + value) * sizeof value, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_shared(common, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&own);
}

static void files(void) {
    int total = THREADS * size, values[2 * total], seen = 0;
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    snprintf(path, sizeof path, "%s/matchwire-threads-%d", P_tmpdir, getpid());
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, WORLD);
    CHECK(!MPI_File_open(WORLD, path, mode, MPI_INFO_NULL, &common));
    in_threads(THREADS, writes);
    MPI_File_sync(common), MPI_Barrier(WORLD), MPI_File_sync(common);
    MPI_File_read_at(common, 0, values, 2 * total, MPI_INT, MPI_STATUS_IGNORE);
    for (int i = 0; i < total; i++) seen |= 1 << values[i], CHECK(values[total + i] == i);
    CHECK(seen == (1 << total) - 1);
    MPI_File_close(&common);
}

/* Open MPI 4 has no partitions. */
#if MPI_VERSION >= 4
static int outgoing[THREADS], incoming[THREADS];
static MPI_Request ends[2];

static void own_partition(int thread) {
    outgoing[thread] = rank + thread;
    MPI_Pready(thread, ends[0]);
    for (int flag = 0; !flag;) MPI_Parrived(ends[1], thread, &flag);
    CHECK(incoming[thread] == previous + thread);
}

static void partitions(void) {
    MPI_Psend_init(outgoing, THREADS, 1, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, ends);
    MPI_Precv_init(incoming, THREADS, 1, MPI_INT, previous, 0, WORLD, MPI_INFO_NULL, ends + 1);
    MPI_Startall(2, ends);
    in_threads(THREADS, own_partition);
    MPI_Waitall(2, ends, (MPI_Status[2]){0});
    MPI_Request_free(ends), MPI_Request_free(ends + 1);
}
#endif

static int query(void *state, MPI_Status *status) { return (void)state, (void)status, 0; }
static int forget(void *state) { return (void)state, 0; }
static int cancel(void *state, int complete) { return (void)state, (void)complete, 0; }

static MPI_Request requests[2];

/* One thread ends what another waits for, and nothing comes from the card for the first. */
static void endings(int thread) {
    MPI_Request copies[2] = {requests[0], requests[1]};
    MPI_Status status;
    int index, cancelled;
    if (thread == 0) {
        MPI_Waitany(2, copies, &index, &status);
        CHECK(index == 0);
        give(0, rank, 2);
        MPI_Wait(copies + 1, &status);
        MPI_Test_cancelled(&status, &cancelled);
        CHECK(cancelled);
    } else {
        be_late();
        MPI_Grequest_complete(copies[0]);
        receive(rank, 2);
        MPI_Cancel(copies + 1);
    }
}

static sem_t asked, answered;

static int ask(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    return sem_post(&asked), sem_wait(&answered);
}

/* A callback waits for a thread that calls MPI, as for an interpreter's lock. */
static void callbacks(int thread) {
    int key;
    if (thread == 0) {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, ask, &key, NULL);
        MPI_Comm_set_attr(WORLD, key, NULL);
        MPI_Comm_delete_attr(WORLD, key);
        MPI_Comm_free_keyval(&key);
    } else {
        sem_wait(&asked);
        check_sum(WORLD, 1, MPI_SUM);
        sem_post(&answered);
    }
}

static void compute(double seconds) {
    struct timespec now;
    for (double end = 0;;) {
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        double used = now.tv_sec + now.tv_nsec / 1e9;
        if (end == 0) end = used + seconds;
        if (used >= end) return;
    }
}

static void (*delay)(void);
static double waited;

static void sleeps(void) { usleep(3000); }
static void computes(void) { compute(3e-3); }

static void reads(void) {
    FILE *child = popen("sleep 0.02; echo x", "r");
    CHECK(fgetc(child) == 'x');
    pclose(child);
}

/* Every rank is blocked in MPI while the threads that will send do something else. */
static void delayed(int thread) {
    if (thread == 0) {
        CHECK(receive(previous, 3) == previous);
    } else {
        delay();
        give(rank, next, 3);
    }
}

static void after(void (*chosen)(void)) {
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    delay = chosen;
    in_threads(2, delayed);
    waited = MPI_Wtime() - start;
}

static atomic_int has_come;

/* The other threads spin until the first has its message. */
static void spinning(int thread) {
    if (thread == 0) check_sum(WORLD, 1, MPI_SUM), has_come = 1;
    while (!has_come)
        if (thread == 2) sched_yield();
}

/* A sleeping thread must not make the other's messages late. */
static void beside_a_sleep(int thread) {
    double start = MPI_Wtime();
    if (thread == 1) usleep(20000);
    for (int round = 0; thread == 0 && round < ROUNDS; round++) MPI_Barrier(WORLD);
    if (thread == 0) waited = MPI_Wtime() - start;
}

static void deadlock(int thread) {
    if (thread == 1) receive(next, 7);
    if (thread == 2) MPI_Probe(previous, 8, WORLD, MPI_STATUS_IGNORE);
}

static void unasked(int thread) {
    if (rank == 0) receive(1, thread);
    while (rank == 1) sleep(1);
}

static int count;
static char **names;

static int is_named(const char *name) {
    for (int i = 1; i < count; i++)
        if (!strcmp(names[i], name)) return 1;
    return 0;
}

static int runs(const char *name) { return count == 1 || is_named(name); }

static void *listens(void *unused) {
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 99, WORLD, MPI_STATUS_IGNORE);
    return unused;
}

/* The standard allows neither, but programs end a listening thread in both ways. */
static void leaves_a_listener(int cancels) {
    pthread_t listener;
    pthread_create(&listener, NULL, listens, NULL);
    usleep(20000);
    if (cancels) pthread_cancel(listener), pthread_join(listener, NULL);
}

int main(int argc, char **argv) {
    count = argc, names = argv;
    int provided, required = is_named("unasked") ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE;
    MPI_Init_thread(NULL, NULL, required, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(provided == required);
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int i = 0; i < THREADS; i++) MPI_Comm_dup(WORLD, comms + i);

    if (runs("messages")) in_threads(3, messages);
    if (runs("probes")) in_threads(3, probes), CHECK(claimed == (1 << 2 * ROUNDS) - 1);
    if (runs("collectives")) in_threads(THREADS, collectives);
    if (runs("creation")) in_threads(THREADS, creation);
    if (runs("windows")) windows();
    if (runs("files")) files();
#if MPI_VERSION >= 4
    if (runs("partitions")) partitions();
#endif
    if (runs("endings")) {
        MPI_Grequest_start(query, forget, cancel, NULL, requests);
        MPI_Irecv(NULL, 0, MPI_INT, previous, 9, WORLD, requests + 1);
        in_threads(2, endings);
    }
    if (OUR_POLICY && runs("callbacks")) {
        sem_init(&asked, 0, 0), sem_init(&answered, 0, 0);
        in_threads(2, callbacks);
    }
    if (runs("delays")) after(sleeps), after(computes), after(reads);
    if (is_named("left") || is_named("cancelled")) leaves_a_listener(is_named("cancelled"));
    if (is_named("spinning")) in_threads(3, spinning);

    /* These are in simulated time, with computing free unless the name says otherwise. */
    if (is_named("times")) {
        after(sleeps), CHECK(waited >= 3e-3 && waited < 3.02e-3);
        after(computes), CHECK(waited < 20e-6);
        in_threads(2, beside_a_sleep), CHECK(waited < 50e-6);
    }
    if (is_named("measured")) after(computes), CHECK(waited >= 2.5e-3);
    if (is_named("deadlock")) in_threads(3, deadlock);
    if (is_named("unasked")) in_threads(2, unasked);
    for (int i = 0; i < THREADS; i++) MPI_Comm_free(comms + i);
    return finish();
}
