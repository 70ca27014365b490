/* Stands in for Open MPI's libmpi_mpifh.so.40. Its mpif.h and `use mpi` call the mpi_ names, and its
 * own library for mpi_f08 the ompi_ ones. The library's face for this ABI translates the values. */

#include <mpi.h>

#define ALIAS(name, of) extern __typeof__(of) name __attribute__((weak, alias(#of)))
#define FUNCTION(result, name, ...)                                                           \
    result p##name##_(__VA_ARGS__);                                                           \
    ALIAS(name##_, p##name##_);                                                               \
    ALIAS(o##name##_f, p##name##_);                                                           \
    result p##name##_(__VA_ARGS__)
#define BINDING(name, ...) FUNCTION(void, name, __VA_ARGS__)
#define C(name)                                                                               \
    ({                                                                                        \
        extern __typeof__(name) matchwire_fortran_##name;                                     \
        matchwire_fortran_##name;                                                             \
    })
#define CLOCK(name) P##name

#define DETACH(name, function, Size, parameter, argument)                                     \
    BINDING(name, parameter UNUSED void *buffer_addr, Size *size, int *ierror) {              \
        void *address;                                                                        \
        report(ierror, C(function)(argument &address, size));                                 \
    }

/* No larger than Open MPI's own, since a program may copy them when it loads. */
char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_;
int mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
int mpi_fortran_status_ignore_[2], mpi_fortran_statuses_ignore_[2];

static void *special(void *address) {
    if (address == &mpi_fortran_bottom_) return MPI_BOTTOM;
    if (address == &mpi_fortran_in_place_) return MPI_IN_PLACE;
    if (address == &mpi_fortran_unweighted_) return MPI_UNWEIGHTED;
    if (address == &mpi_fortran_weights_empty_) return MPI_WEIGHTS_EMPTY;
    int is_status = address == mpi_fortran_status_ignore_ || address == mpi_fortran_statuses_ignore_;
    return is_status ? MPI_STATUS_IGNORE : address;
}

#include "bindings.h"
#include "procedures.h"

ALIAS(ompi_f_sync_reg_f, mpi_f_sync_reg_);
ALIAS(pmpi_f_sync_reg_, mpi_f_sync_reg_);

/* For C that is handed a status from Fortran. */
__attribute__((constructor)) static void publish_statuses(void) {
    MPI_F_STATUS_IGNORE = mpi_fortran_status_ignore_;
    MPI_F_STATUSES_IGNORE = mpi_fortran_statuses_ignore_;
}

/* The forms whose address is a TYPE(C_PTR). */
#define WITH_POINTER(name)                                                                    \
    ALIAS(name##_cptr_, p##name##_);                                                          \
    ALIAS(p##name##_cptr_, p##name##_);

WITH_POINTER(mpi_alloc_mem)
WITH_POINTER(mpi_win_allocate)
WITH_POINTER(mpi_win_allocate_shared)
WITH_POINTER(mpi_win_shared_query)

/* Open MPI 4's names for the persistent collectives. */
#define EXTENSION(name)                                                                       \
    ALIAS(mpix_##name##_, pmpi_##name##_);                                                    \
    ALIAS(pmpix_##name##_, pmpi_##name##_);                                                   \
    ALIAS(ompix_##name##_f, pmpi_##name##_);

#include "extensions.h"

/* Open MPI 5's calls for failed ranks, which the library refuses by name. */
#define REFUSED(name, function, ...)                                                          \
    int function(void);                                                                       \
    void ompix_##name##_f(__VA_ARGS__, int *ierror) { report(ierror, C(function)()); }        \
    ALIAS(mpix_##name##_, ompix_##name##_f);                                                  \
    ALIAS(pmpix_##name##_, ompix_##name##_f);
#define ONE UNUSED void *a
#define TWO ONE, UNUSED void *b
#define THREE TWO, UNUSED void *c

REFUSED(comm_revoke, MPIX_Comm_revoke, ONE)
REFUSED(comm_failure_ack, MPIX_Comm_failure_ack, ONE)
REFUSED(comm_agree, MPIX_Comm_agree, TWO)
REFUSED(comm_failure_get_acked, MPIX_Comm_failure_get_acked, TWO)
REFUSED(comm_get_failed, MPIX_Comm_get_failed, TWO)
REFUSED(comm_is_revoked, MPIX_Comm_is_revoked, TWO)
REFUSED(comm_shrink, MPIX_Comm_shrink, TWO)
REFUSED(comm_ack_failed, MPIX_Comm_ack_failed, THREE)
REFUSED(comm_iagree, MPIX_Comm_iagree, THREE)

/* MPI_SIZEOF has a procedure for each type and rank. */
#define OF_RANK(type, rank)                                                                   \
    ALIAS(mpi_sizeof_##type##_##rank##_, pmpi_sizeof_##type##_scalar_);                       \
    ALIAS(pmpi_sizeof_##type##_##rank##_, pmpi_sizeof_##type##_scalar_);
#define OF_RANKS(type, a, b, c, d, e)                                                         \
    OF_RANK(type, a) OF_RANK(type, b) OF_RANK(type, c) OF_RANK(type, d) OF_RANK(type, e)
#define SIZEOF(type, bytes)                                                                   \
    void pmpi_sizeof_##type##_scalar_(UNUSED void *x, int *size, int *ierror) {               \
        *size = bytes;                                                                        \
        report(ierror, MPI_SUCCESS);                                                          \
    }                                                                                         \
    ALIAS(mpi_sizeof_##type##_scalar_, pmpi_sizeof_##type##_scalar_);                         \
    OF_RANKS(type, r1, r2, r3, r4, r5)                                                        \
    OF_RANKS(type, r6, r7, r8, r9, r10)                                                       \
    OF_RANKS(type, r11, r12, r13, r14, r15)

SIZEOF(character, 1)
SIZEOF(logical, 4)
SIZEOF(int8, 1)
SIZEOF(int16, 2)
SIZEOF(int32, 4)
SIZEOF(int64, 8)
SIZEOF(real32, 4)
SIZEOF(real64, 8)
SIZEOF(real128, 16)
SIZEOF(complex32, 8)
SIZEOF(complex64, 16)
SIZEOF(complex128, 32)
