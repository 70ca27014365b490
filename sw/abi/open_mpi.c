/* The start of the library that stands in for Open MPI's libmpi.so.40. The predefined objects and
 * the persistent collectives are generated after it. */

#include <stdio.h>
#include <stdlib.h>

#define UNUSED __attribute__((unused))

/* Only its address matters. */
#define OBJECT(name, bytes) _Alignas(32) char name[bytes];

/* Every argument is one word, and no persistent collective has more than 11. */
#define WORDS(T) T a, T b, T c, T d, T e, T f, T g, T h, T i, T j, T k
#define RENAMED(name, standard)                                                               \
    int standard(WORDS(long));                                                                \
    int name(WORDS(long)) { return standard(a, b, c, d, e, f, g, h, i, j, k); }
#define EXTENSION(name) RENAMED(MPIX_##name, MPI_##name) RENAMED(PMPIX_##name, PMPI_##name)

#define ATTRIBUTE_FUNCTIONS(prefix)                                                           \
    int prefix##_DUP_FN(UNUSED void *object, UNUSED int keyval, UNUSED void *state,           \
                        void *value, void **copy, int *flag) {                                \
        *copy = value, *flag = 1;                                                             \
        return 0;                                                                             \
    }                                                                                         \
    int prefix##_NULL_COPY_FN(UNUSED void *object, UNUSED int keyval, UNUSED void *state,     \
                              UNUSED void *value, UNUSED void **copy, int *flag) {            \
        return *flag = 0;                                                                     \
    }                                                                                         \
    int prefix##_NULL_DELETE_FN(void) { return 0; }

ATTRIBUTE_FUNCTIONS(OMPI_C_MPI)
ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_COMM)
ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_TYPE)
ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_WIN)

/* Types of Open MPI's own, which any call refuses. */
OBJECT(ompi_mpi_ldblcplex, 512)
OBJECT(ompi_mpi_c_short_float_complex, 512)
OBJECT(ompi_mpi_cxx_sfltcplex, 512)

/* Open MPI's C++ library names these, in functions that the preloaded library replaces. */
OBJECT(ompi_errcode_intern_lastused, 4)
OBJECT(ompi_errcodes_intern, 120)
OBJECT(ompi_registered_datareps, 64)

#define UNREACHED(name)                                                                       \
    void name(void) {                                                                         \
        fputs("matchwire: " #name " is internal to Open MPI, and not supported\n", stderr);   \
        abort();                                                                              \
    }

UNREACHED(ompi_attr_create_keyval)
UNREACHED(ompi_errhandler_create)
UNREACHED(ompi_errhandler_invoke)
