/* Every predefined operation on every predefined type that it applies to, against C's own. */

#include "check.h"
#include <complex.h>
#include <stdint.h>
#include <wchar.h>

enum { COUNT = 3 };

/* Small, so that every product is exact; of both signs where the type has them; and some zero. */
static int sample(int peer, int i) { return (5 * peer + 3 * i + 2) % 7 - 2; }


static void check_size(MPI_Datatype handle, int expected_size, int expected_extent) {
    int bytes;
    MPI_Aint lower, extent;
    MPI_Type_size(handle, &bytes);
    MPI_Type_get_extent(handle, &lower, &extent);
    CHECK(bytes == expected_size && lower == 0 && extent == expected_extent);
}

/* `value` is of `peer` and `i`, and `combined` is of `a` and `b`. */
#define REDUCE(handle, type, op, value, combined)                                                  \
    do {                                                                                           \
        type own[COUNT], *result = guarded(sizeof own);                                            \
        for (int i = 0, peer = rank; i < COUNT; i++) own[i] = (value);                             \
        MPI_Allreduce(own, result, COUNT, handle, op, WORLD);                                      \
        for (int i = 0; i < COUNT; i++) {                                                          \
            int peer = 0;                                                                          \
            type a = (value);                                                                      \
            for (peer = 1; peer < size; peer++) {                                                  \
                type b = (value);                                                                  \
                a = (combined);                                                                    \
            }                                                                                      \
            if (result[i] != a) fail(__FILE__, __LINE__, #op " on " #type);                        \
        }                                                                                          \
        release(result, sizeof own);                                                               \
    } while (0)

#define SAMPLE sample(peer, i)
#define SIZED(handle, type) check_size(handle, sizeof(type), sizeof(type))

#define ARITHMETIC(handle, type, value)                                                            \
    SIZED(handle, type);                                                                           \
    REDUCE(handle, type, MPI_SUM, value, a + b);                                                   \
    REDUCE(handle, type, MPI_PROD, value, a * b)

/* MPICH 4.0 compares unsigned types as signed, so there they get no high bit. */
#define ORDERED(handle, type)                                                                      \
    REDUCE(handle, type, MPI_MIN, SAMPLE + 2 * OLD_MPICH, a < b ? a : b);                          \
    REDUCE(handle, type, MPI_MAX, SAMPLE + 2 * OLD_MPICH, a > b ? a : b)

#define BITS(handle, type)                                                                         \
    REDUCE(handle, type, MPI_BAND, SAMPLE, a & b);                                                 \
    REDUCE(handle, type, MPI_BOR, SAMPLE, a | b);                                                  \
    REDUCE(handle, type, MPI_BXOR, SAMPLE, a ^ b)

#define TRUTHS(handle, type, value)                                                                \
    REDUCE(handle, type, MPI_LAND, value, a && b);                                                 \
    REDUCE(handle, type, MPI_LOR, value, a || b);                                                  \
    REDUCE(handle, type, MPI_LXOR, value, !a != !b)

#define FLOATING(handle, type) ARITHMETIC(handle, type, SAMPLE); ORDERED(handle, type)
#define INTEGER(handle, type) FLOATING(handle, type); BITS(handle, type)
#define C_INTEGER(handle, type) INTEGER(handle, type); TRUTHS(handle, type, SAMPLE)
#define LOGICAL(handle, type) SIZED(handle, type); TRUTHS(handle, type, SAMPLE > 0)
#define COMPLEX(handle, type) ARITHMETIC(handle, type, SAMPLE + sample(i, peer) * I)

#define PAIR(handle, value_type, index_type)                                                       \
    do {                                                                                           \
        struct { value_type value; index_type index; } own[COUNT], min[COUNT], max[COUNT];         \
        check_size(handle, sizeof(value_type) + sizeof(index_type), sizeof own[0]);                \
        for (int i = 0; i < COUNT; i++) own[i].value = -((rank + i) % size), own[i].index = rank;  \
        MPI_Allreduce(own, min, COUNT, handle, MPI_MINLOC, WORLD);                                 \
        MPI_Allreduce(own, max, COUNT, handle, MPI_MAXLOC, WORLD);                                 \
        for (int i = 0; i < COUNT; i++) {                                                          \
            CHECK(min[i].value == 1 - size && ((int)min[i].index + i) % size == size - 1);         \
            CHECK(max[i].value == 0 && ((int)max[i].index + i) % size == 0);                       \
        }                                                                                          \
    } while (0)

static void integers(void) {
    C_INTEGER(MPI_CHAR, signed char);
    C_INTEGER(MPI_SIGNED_CHAR, signed char);
    C_INTEGER(MPI_UNSIGNED_CHAR, unsigned char);
    C_INTEGER(MPI_SHORT, short);
    C_INTEGER(MPI_UNSIGNED_SHORT, unsigned short);
    C_INTEGER(MPI_INT, int);
    C_INTEGER(MPI_UNSIGNED, unsigned);
    C_INTEGER(MPI_LONG, long);
    C_INTEGER(MPI_UNSIGNED_LONG, unsigned long);
    C_INTEGER(MPI_LONG_LONG_INT, long long);
    C_INTEGER(MPI_UNSIGNED_LONG_LONG, unsigned long long);
    C_INTEGER(MPI_INT8_T, int8_t);
    C_INTEGER(MPI_INT16_T, int16_t);
    C_INTEGER(MPI_INT32_T, int32_t);
    C_INTEGER(MPI_INT64_T, int64_t);
    C_INTEGER(MPI_UINT8_T, uint8_t);
    C_INTEGER(MPI_UINT16_T, uint16_t);
    C_INTEGER(MPI_UINT32_T, uint32_t);
    C_INTEGER(MPI_UINT64_T, uint64_t);
    INTEGER(MPI_AINT, MPI_Aint);
    INTEGER(MPI_OFFSET, MPI_Offset);
    INTEGER(MPI_COUNT, MPI_Count);
    INTEGER(MPI_INTEGER, int32_t);
    INTEGER(MPI_INTEGER1, int8_t);
    INTEGER(MPI_INTEGER2, int16_t);
    INTEGER(MPI_INTEGER4, int32_t);
    INTEGER(MPI_INTEGER8, int64_t);
}

static void floats(void) {
    FLOATING(MPI_FLOAT, float);
    FLOATING(MPI_DOUBLE, double);
    FLOATING(MPI_LONG_DOUBLE, long double);
    FLOATING(MPI_REAL, float);
    FLOATING(MPI_DOUBLE_PRECISION, double);
    FLOATING(MPI_REAL4, float);
    FLOATING(MPI_REAL8, double);
    COMPLEX(MPI_C_FLOAT_COMPLEX, float _Complex);
    COMPLEX(MPI_C_DOUBLE_COMPLEX, double _Complex);
    COMPLEX(MPI_C_LONG_DOUBLE_COMPLEX, long double _Complex);
    COMPLEX(MPI_CXX_FLOAT_COMPLEX, float _Complex);
    COMPLEX(MPI_CXX_DOUBLE_COMPLEX, double _Complex);
    COMPLEX(MPI_CXX_LONG_DOUBLE_COMPLEX, long double _Complex);
    COMPLEX(MPI_COMPLEX, float _Complex);
    COMPLEX(MPI_DOUBLE_COMPLEX, double _Complex);
    COMPLEX(MPI_COMPLEX8, float _Complex);
    COMPLEX(MPI_COMPLEX16, double _Complex);
    if (!OUR_POLICY) return; /* MPICH takes these two for long doubles. */
    FLOATING(MPI_REAL16, _Float128);
    COMPLEX(MPI_COMPLEX32, _Float128 _Complex);
}

static void others(void) {
    PAIR(MPI_FLOAT_INT, float, int);
    PAIR(MPI_DOUBLE_INT, double, int);
    PAIR(MPI_LONG_INT, int64_t, int);
    PAIR(MPI_SHORT_INT, int16_t, int);
    PAIR(MPI_2INT, int32_t, int);
    PAIR(MPI_LONG_DOUBLE_INT, long double, int);
    PAIR(MPI_2INTEGER, int32_t, int);
    PAIR(MPI_2REAL, float, float);
    PAIR(MPI_2DOUBLE_PRECISION, double, double);
    LOGICAL(MPI_C_BOOL, _Bool);
    LOGICAL(MPI_CXX_BOOL, _Bool);
    LOGICAL(MPI_LOGICAL, int32_t);
    BITS(MPI_BYTE, uint8_t);
    SIZED(MPI_PACKED, uint8_t);
    SIZED(MPI_WCHAR, wchar_t);
    SIZED(MPI_CHARACTER, uint8_t);
}

int main(void) {
    start();
    integers();
    floats();
    others();
    return finish();
}
