/* The MPI_ names, and the procedures that have no profiling name. */

#define FORTRAN(name) name
#define C(name) name
#include "bindings.h"

void mpi_f_sync_reg_(const void *buf) { (void)buf; }

#define ATTRIBUTE_FUNCTIONS(prefix, Value)                                                     \
    void prefix##_dup_fn_(UNUSED int *object, UNUSED int *keyval, UNUSED Value *state,         \
                          const Value *value, Value *copy, int *flag, int *ierror) {           \
        *copy = *value, *flag = 1, *ierror = MPI_SUCCESS;                                      \
    }                                                                                          \
    void prefix##_null_copy_fn_(UNUSED int *object, UNUSED int *keyval, UNUSED Value *state,   \
                                UNUSED Value *value, UNUSED Value *copy, int *flag,            \
                                int *ierror) {                                                 \
        *flag = 0, *ierror = MPI_SUCCESS;                                                      \
    }                                                                                          \
    void prefix##_null_delete_fn_(UNUSED int *object, UNUSED int *keyval, UNUSED Value *value, \
                                  UNUSED Value *state, int *ierror) {                          \
        *ierror = MPI_SUCCESS;                                                                 \
    }

ATTRIBUTE_FUNCTIONS(mpi, int)
ATTRIBUTE_FUNCTIONS(mpi_comm, MPI_Aint)
ATTRIBUTE_FUNCTIONS(mpi_type, MPI_Aint)
ATTRIBUTE_FUNCTIONS(mpi_win, MPI_Aint)

/* For C that is handed a status from Fortran. */
__attribute__((constructor)) static void publish_statuses(void) {
    MPI_F_STATUS_IGNORE = &matchwire_statuses_[0];
    MPI_F_STATUSES_IGNORE = &matchwire_statuses_[5];
}
