/* What the self-checking programs share. Each prints "ok" on rank 0 if all its checks hold. */

#ifndef CHECK_H
#define CHECK_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Guards checks of what the standard leaves open, so that the rest can run on any MPI. */
#ifdef MATCHWIRE_MPI_H
#define OUR_POLICY 1
#else
#define OUR_POLICY 0
#endif

/* Guards checks that MPICH 4.0 fails and MPICH 5.0 passes. */
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 50000000
#define OLD_MPICH 1
#else
#define OLD_MPICH 0
#endif

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

/* The tests set mpi.eager_limit to this: more than two packets, and no multiple of a word. */
enum { EAGER_LIMIT = 4500, GUARD = 0xa5, GUARD_BYTES = 128 };

static int rank, size;

static inline void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: rank %d: failed: %s\n", file, line, rank, condition);
    MPI_Abort(WORLD, 3);
}

static inline void start(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
}

static inline int finish(void) {
    MPI_Finalize();
    if (rank == 0) puts("ok");
    return 0;
}

/* Long enough for whatever the other ranks have started to get as far as it can. */
static inline void be_late(void) { usleep(500); }

static inline int class_of(int code) {
    int class;
    MPI_Error_class(code, &class);
    return class;
}

static inline int count_of(const MPI_Status *status, MPI_Datatype type) {
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

static inline unsigned char pattern(int seed, int index) {
    unsigned char byte = ((unsigned)seed * 2654435761u + (unsigned)index * 2246822519u) >> 24;
    return byte == GUARD ? 0 : byte;
}

static inline void fill(unsigned char *bytes, int length, int seed) {
    for (int i = 0; i < length; i++) bytes[i] = pattern(seed, i);
}

static inline int holds(const unsigned char *bytes, int length, int seed) {
    for (int i = 0; i < length; i++)
        if (bytes[i] != pattern(seed, i)) return 0;
    return 1;
}

static inline int untouched(const void *memory, int length) {
    for (int i = 0; i < length; i++)
        if (((const unsigned char *)memory)[i] != GUARD) return 0;
    return 1;
}

/* Memory full of guard bytes, with more of them on either side. */
static inline void *guarded(int length) {
    unsigned char *memory = malloc(length + 2 * GUARD_BYTES);
    memset(memory, GUARD, length + 2 * GUARD_BYTES);
    return memory + GUARD_BYTES;
}

/* Frees what `guarded` gave, of which only the first `used` bytes may have changed. */
static inline void release(void *memory, int used) {
    unsigned char *bytes = memory;
    CHECK(untouched(bytes - GUARD_BYTES, GUARD_BYTES) && untouched(bytes + used, GUARD_BYTES));
    free(bytes - GUARD_BYTES);
}

#endif
