/* The MPI_ names. */

#define FORTRAN(name) name
#define C(name) name
#include "own_names.h"
#include "procedures.h"

/* For C that is handed a status from Fortran. */
__attribute__((constructor)) static void publish_statuses(void) {
    MPI_F_STATUS_IGNORE = &matchwire_statuses_[0];
    MPI_F_STATUSES_IGNORE = &matchwire_statuses_[5];
}
