/* Usage: training small-elements | blocks
 * What training asks of MPI. `small-elements` needs four ranks, which every place combines as
 * (0 + 1) + (2 + 3). `blocks` is reduce-scatter and allgather, on any number. */

#include "check.h"
#include <math.h>
#include <stdint.h>

typedef struct {
    MPI_Datatype type;
    int fraction_bits;
} Format;

static int infinity_of(Format format) { return 0x8000 - (1 << format.fraction_bits); }

/* The exponent of the smallest subnormal. */
static int least_of(Format format) {
    return 2 - (1 << (14 - format.fraction_bits)) - format.fraction_bits;
}

static double value_of(Format format, int bits) {
    int magnitude = bits & 0x7fff, one = 1 << format.fraction_bits, exponent = magnitude / one;
    double value = exponent ? ldexp(one + magnitude % one, exponent - 1) : magnitude;
    value = ldexp(value, least_of(format));
    if (magnitude >= infinity_of(format)) value = magnitude == infinity_of(format) ? INFINITY : NAN;
    return bits & 0x8000 ? -value : value;
}

/* The C library does the rounding. */
static int bits_of(Format format, double value) {
    if (isnan(value)) return infinity_of(format) | 1 << (format.fraction_bits - 1);
    int sign = signbit(value) ? 0x8000 : 0;
    if (isinf(value)) return sign | infinity_of(format);
    double units = ldexp(fabs(value), -least_of(format));
    int scale = units < 1 << format.fraction_bits ? 0 : ilogb(units) - format.fraction_bits;
    int magnitude = (scale << format.fraction_bits) + (int)nearbyint(ldexp(units, -scale));
    return sign | (magnitude < infinity_of(format) ? magnitude : infinity_of(format));
}

static int combined(Format format, MPI_Op op, int left, int right) {
    double a = value_of(format, left), b = value_of(format, right);
    if (op == MPI_SUM || isnan(a) || isnan(b)) return bits_of(format, a + b);
    int is_below = a < b || (a == b && signbit(a));
    return is_below == (op == MPI_MIN) ? left : right;
}

/* The ranks' values are near each other, so that sums cancel and tie: near zero, one or infinity. */
static int float_of(Format format, int giver, int index) {
    int centres[] = {0, infinity_of(format) / 2, infinity_of(format) - 1};
    int noise = pattern(giver * index, index) << 8 | pattern(index, giver + 7);
    int spread = (noise & 0x7fff) % (index % 4 ? 3 << format.fraction_bits : 3);
    return (noise & 0x8000) | ((centres[index % 3] ^ spread) + (index % 97 == giver)) % 0x8000;
}

static void floats_round_at_each_step(Format format, MPI_Op op, int count) {
    uint16_t *given = calloc(count, 2), *all = guarded(2 * count), *own = guarded(count / 4 * 2);
    for (int i = 0; i < count; i++) given[i] = float_of(format, rank, i);
    MPI_Allreduce(given, all, count, format.type, op, WORLD);
    for (int i = 0; i < count; i++) {
        int low = combined(format, op, float_of(format, 0, i), float_of(format, 1, i));
        int high = combined(format, op, float_of(format, 2, i), float_of(format, 3, i));
        CHECK(all[i] == combined(format, op, low, high));
    }
    MPI_Reduce_scatter_block(given, own, count / 4, format.type, op, WORLD);
    CHECK(memcmp(own, all + rank * (count / 4), count / 4 * 2) == 0);
    free(given), release(all, 2 * count), release(own, count / 4 * 2);
}

static void bytes_wrap(MPI_Datatype type, int is_signed, MPI_Op op, int count) {
    unsigned char *values = guarded(count);
    fill(values, count, rank);
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, op, WORLD);
    for (int i = 0; i < count; i++) {
        int total = 0;
        for (int giver = 0; giver < size; giver++) {
            int value = is_signed ? (int8_t)pattern(giver, i) : pattern(giver, i);
            if (op == MPI_SUM || op == MPI_BXOR)
                total = op == MPI_SUM ? total + value : total ^ value;
            else if (giver == 0 || (value < total) == (op == MPI_MIN))
                total = value;
        }
        CHECK(values[i] == (unsigned char)total);
    }
    release(values, count);
}

static void small_elements(void) {
    Format formats[] = {{MPIX_C_FLOAT16, 10}, {MPIX_BFLOAT16, 7}, {MPI_REAL2, 10}};
    MPI_Datatype bytes[] = {MPI_UINT8_T, MPI_UNSIGNED_CHAR, MPI_INT8_T, MPI_SIGNED_CHAR,
                            MPI_INTEGER1};
    MPI_Op ops[] = {MPI_SUM, MPI_MIN, MPI_MAX, MPI_BXOR};
    int counts[] = {1, 1001, 9001};
    CHECK(size == 4);
    for (int i = 0; i < 9; i++)
        for (int format = 0; format < 2; format++)
            floats_round_at_each_step(formats[format], ops[i / 3], counts[i % 3]);
    floats_round_at_each_step(formats[2], MPI_SUM, 100);
    for (int i = 0; i < LENGTH(bytes) * LENGTH(ops); i++)
        bytes_wrap(bytes[i / LENGTH(ops)], i / LENGTH(ops) >= 2, ops[i % LENGTH(ops)], counts[i % 3]);
}

enum { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

#define IN_FORM(form, blocking, nonblocking, ...)                       \
    do {                                                                \
        MPI_Request request = MPI_REQUEST_NULL;                         \
        if (form == BLOCKING) blocking(__VA_ARGS__);                    \
        if (form == NONBLOCKING) nonblocking(__VA_ARGS__, &request);    \
        if (form == PERSISTENT) {                                       \
            blocking##_init(__VA_ARGS__, MPI_INFO_NULL, &request);      \
            MPI_Start(&request);                                        \
        }                                                               \
        MPI_Wait(&request, MPI_STATUS_IGNORE);                          \
        if (form == PERSISTENT) MPI_Request_free(&request);             \
    } while (0)

/* Returns the end of the last block. Some are empty, some short, and some longer than `unit`. */
static int lay_out(int unit, int gap, int *counts, int *starts) {
    int end = 0;
    for (int i = 0; i < size; i++) {
        counts[i] = i % 5 == 3 ? 0 : i % 3 == 1 ? unit + i : unit / 16 + 1;
        starts[i] = end + gap, end = starts[i] + counts[i];
    }
    return end;
}

static void reduce_scatter(MPI_Comm comm, int own, int unit, int form, int in_place) {
    int counts[size], starts[size], total = lay_out(unit, 0, counts, starts);
    int room = (in_place ? total : counts[own]) * sizeof(int);
    int *result = guarded(room), *vector = in_place ? result : malloc(total * sizeof(int));
    for (int i = 0; i < total; i++) vector[i] = own + i;
    IN_FORM(form, MPI_Reduce_scatter, MPI_Ireduce_scatter, in_place ? MPI_IN_PLACE : vector, result,
            counts, MPI_INT, MPI_SUM, comm);
    for (int i = 0; i < counts[own]; i++)
        CHECK(result[i] == size * (starts[own] + i) + size * (size - 1) / 2);
    for (int i = 0; !in_place && i < total; i++) CHECK(vector[i] == own + i);
    if (!in_place) free(vector);
    release(result, room);
}

static void allgather(MPI_Comm comm, int own, int unit, int form, int in_place, int gap) {
    int counts[size], starts[size], total = lay_out(unit, gap, counts, starts);
    unsigned char *all = guarded(total), *block = in_place ? all + starts[own] : malloc(unit + size);
    fill(block, counts[own], own);
    IN_FORM(form, MPI_Allgatherv, MPI_Iallgatherv, in_place ? MPI_IN_PLACE : block, counts[own],
            MPI_BYTE, all, counts, starts, MPI_BYTE, comm);
    for (int i = 0; i < size; i++)
        CHECK(holds(all + starts[i], counts[i], i) && untouched(all + starts[i] - gap, gap));
    if (!in_place) free(block);
    release(all, total);
}

static void a_block_that_is_too_long_is_cut(MPI_Comm comm) {
    int two[] = {1, 2}, *all = guarded(size * sizeof(int));
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK(class_of(MPI_Allgather(two, 2, MPI_INT, all, 1, MPI_INT, comm)) == MPI_ERR_TRUNCATE);
    release(all, size * sizeof(int));
}

static void blocks(void) {
    /* In this one, the members of a node do not follow one another. */
    MPI_Comm shuffled;
    MPI_Comm_split(WORLD, 0, rank % 2 * size - rank, &shuffled);
    int units[] = {2, 301, 2500, 9001};
    for (int i = 0; i < LENGTH(units) * FORMS * 2; i++) {
        int unit = units[i / (FORMS * 2)], form = i % FORMS, in_place = i / FORMS % 2, own;
        MPI_Comm comm = (i + i / 4) % 2 ? shuffled : WORLD;
        MPI_Comm_rank(comm, &own);
        reduce_scatter(comm, own, unit, form, in_place);
        /* Gaps are each rank's own affair. */
        allgather(comm, own, unit, form, in_place, (i + rank) % 3 == 0 ? 3 : 0);
    }
    a_block_that_is_too_long_is_cut(shuffled);
    MPI_Comm_free(&shuffled);
}

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2);
    strcmp(argv[1], "blocks") == 0 ? blocks() : small_elements();
    return finish();
}
