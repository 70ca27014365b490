/* The procedures that have no profiling name. */

void mpi_f_sync_reg_(const void *buf) { (void)buf; }

/* Only its address matters. */
void mpi_conversion_fn_null_(void) {}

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
