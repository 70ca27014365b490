/* What bindings.h needs for our own mpif.h and modules, given FORTRAN(name) and C(name). */

#include <mpi.h>

#define JOIN(a, b) a##b
#define SUFFIXED(name, suffix) JOIN(name, suffix)
#define QUOTE(name) #name
#define ALIAS(name) __attribute__((weak, alias(QUOTE(name))))
/* Weak, so that a profiler may replace it. */
#define NAMED(result, name, suffix) __attribute__((weak)) result SUFFIXED(FORTRAN(name), suffix)
#define FUNCTION(result, name, ...) NAMED(result, name, _)(__VA_ARGS__)
#define BINDING(name, ...)                                                                    \
    void SUFFIXED(FORTRAN(name), _f08_)(__VA_ARGS__) ALIAS(SUFFIXED(FORTRAN(name), _));       \
    FUNCTION(void, name, __VA_ARGS__)
#define CLOCK C

/* Only mpi_f08 is given the address. */
#define DETACH(name, function, Size, parameter, argument)                                     \
    NAMED(void, name, _f08_)(parameter void *buffer_addr, Size *size, int *ierror) {          \
        report(ierror, C(function)(argument buffer_addr, size));                              \
    }                                                                                         \
    FUNCTION(void, name, parameter UNUSED void *buffer_addr, Size *size, int *ierror) {       \
        void *address;                                                                        \
        report(ierror, C(function)(argument &address, size));                                 \
    }

__attribute__((common, aligned(16))) int matchwire_special_[6], matchwire_statuses_[10];
extern __attribute__((weak)) MPI_Status matchwire_f08_status, matchwire_f08_statuses;

static void *special(void *address) {
    if (address == &matchwire_special_[0]) return MPI_BOTTOM;
    if (address == &matchwire_special_[1]) return MPI_IN_PLACE;
    if (address == &matchwire_special_[2]) return MPI_UNWEIGHTED;
    if (address == &matchwire_special_[3]) return MPI_WEIGHTS_EMPTY;
    if (address == &matchwire_special_[5]) return MPI_BUFFER_AUTOMATIC;
    int is_status = address == &matchwire_statuses_[0] || address == &matchwire_statuses_[5] ||
                    address == &matchwire_f08_status || address == &matchwire_f08_statuses;
    return address && is_status ? MPI_STATUS_IGNORE : address;
}

#include "bindings.h"
