/* The functions that GNU Fortran calls, under the names that FORTRAN and C make. Those that are not
 * written out here are generated into calls.h. */

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define UNUSED __attribute__((unused))
#define JOIN(a, b) a##b
#define SUFFIXED(name, suffix) JOIN(name, suffix)
#define QUOTE(name) #name
#define ALIAS(name) __attribute__((weak, alias(QUOTE(name))))
/* Weak, so that a profiler may replace it. */
#define FUNCTION(result, name, suffix) __attribute__((weak)) result SUFFIXED(FORTRAN(name), suffix)
#define BINDING(name, ...)                                                                    \
    void SUFFIXED(FORTRAN(name), _f08_)(__VA_ARGS__) ALIAS(SUFFIXED(FORTRAN(name), _));       \
    FUNCTION(void, name, _)(__VA_ARGS__)

/* The variables whose addresses stand for MPI_IN_PLACE and the like. */
__attribute__((common, aligned(16))) int matchwire_special_[5], matchwire_statuses_[10];
extern __attribute__((weak)) MPI_Status matchwire_f08_status, matchwire_f08_statuses;

static void *special(void *address) {
    if (address == &matchwire_special_[0]) return MPI_BOTTOM;
    if (address == &matchwire_special_[1]) return MPI_IN_PLACE;
    if (address == &matchwire_special_[2]) return MPI_UNWEIGHTED;
    if (address == &matchwire_special_[3]) return MPI_WEIGHTS_EMPTY;
    int is_status = address == &matchwire_statuses_[0] || address == &matchwire_statuses_[5] ||
                    address == &matchwire_f08_status || address == &matchwire_f08_statuses;
    return address && is_status ? MPI_STATUS_IGNORE : address;
}

static void report(int *ierror, int code) {
    if (ierror) *ierror = code;
}

/* Fortran's strings have no null, but a length and blanks to fill it. */
#define TEXT_IN(name) char name##_text[name##_length + 1]; trim(name##_text, name, name##_length)
/* It starts as a copy, since a call may leave it as it was. */
#define TEXT_OUT(name)                                                                        \
    char name##_text[MPI_MAX_LIBRARY_VERSION_STRING + name##_length];                         \
    memcpy(name##_text, name, name##_length), name##_text[name##_length] = '\0'

static void trim(char *into, const char *text, size_t length) {
    while (length > 0 && text[length - 1] == ' ') length--;
    while (length > 0 && *text == ' ') text++, length--;
    memcpy(into, text, length);
    into[length] = '\0';
}

static void pad(char *into, size_t length, const char *text) {
    memset(into, ' ', length);
    memcpy(into, text, strnlen(text, length));
}

#include "calls.h"

BINDING(mpi_init, int *ierror) { report(ierror, C(MPI_Init)(NULL, NULL)); }

BINDING(mpi_init_thread, const int *required, int *provided, int *ierror) {
    report(ierror, C(MPI_Init_thread)(NULL, NULL, *required, provided));
}

BINDING(mpi_pcontrol, const int *level) { C(MPI_Pcontrol)(*level); }

FUNCTION(double, mpi_wtime, _)(void) { return C(MPI_Wtime)(); }
FUNCTION(double, mpi_wtick, _)(void) { return C(MPI_Wtick)(); }
FUNCTION(MPI_Aint, mpi_aint_add, _)(const MPI_Aint *a, const MPI_Aint *b) { return *a + *b; }
FUNCTION(MPI_Aint, mpi_aint_diff, _)(const MPI_Aint *a, const MPI_Aint *b) { return *a - *b; }

/* Only mpi_f08 is given the address. */
FUNCTION(void, mpi_buffer_detach, _f08_)(void *buffer_addr, int *size, int *ierror) {
    report(ierror, C(MPI_Buffer_detach)(buffer_addr, size));
}

FUNCTION(void, mpi_buffer_detach, _)(UNUSED void *buffer_addr, int *size, int *ierror) {
    void *address;
    report(ierror, C(MPI_Buffer_detach)(&address, size));
}

/* Fortran counts from 1. MPI_UNDEFINED stays. */
static void count_from_one(int *indices, int count) {
    for (int i = 0; i < count; i++) indices[i] += indices[i] >= 0;
}

BINDING(mpi_waitany, const int *count, int *requests, int *index, void *status, int *ierror) {
    report(ierror, C(MPI_Waitany)(*count, requests, index, special(status)));
    count_from_one(index, 1);
}

BINDING(mpi_testany, const int *count, int *requests, int *index, int *flag, void *status,
        int *ierror) {
    report(ierror, C(MPI_Testany)(*count, requests, index, flag, special(status)));
    count_from_one(index, 1);
}

#define SOME(name, function)                                                                  \
    BINDING(name, const int *count, int *requests, int *done, int *indices, void *statuses,   \
            int *ierror) {                                                                    \
        *done = 0;                                                                            \
        report(ierror, C(function)(*count, requests, done, indices, special(statuses)));      \
        count_from_one(indices, *done);                                                       \
    }

SOME(mpi_waitsome, MPI_Waitsome)
SOME(mpi_testsome, MPI_Testsome)

/* MPI 1 has plain integers for addresses. They wrap, so the difference of two is still right. */
#define NARROWED(name, function, Input, input)                                                \
    BINDING(name, Input given, int *result, int *ierror) {                                    \
        MPI_Aint wide = 0;                                                                    \
        report(ierror, C(function)(input, &wide));                                            \
        *result = (int)wide;                                                                  \
    }

NARROWED(mpi_address, MPI_Address, void *, special(given))
NARROWED(mpi_type_extent, MPI_Type_extent, const int *, *given)
NARROWED(mpi_type_lb, MPI_Type_lb, const int *, *given)
NARROWED(mpi_type_ub, MPI_Type_ub, const int *, *given)

BINDING(mpi_type_hvector, const int *count, const int *length, const int *stride, const int *old,
        int *type, int *ierror) {
    report(ierror, C(MPI_Type_hvector)(*count, *length, *stride, *old, type));
}

#define WIDENED(name, function, old_argument)                                                 \
    BINDING(name, const int *count, int *lengths, const int *places, int *old, int *type,     \
            int *ierror) {                                                                    \
        MPI_Aint *wide = calloc(*count > 0 ? *count : 1, sizeof *wide);                       \
        for (int i = 0; wide && i < *count; i++) wide[i] = places[i];                         \
        report(ierror, C(function)(*count, lengths, wide, old_argument, type));               \
        free(wide);                                                                           \
    }

WIDENED(mpi_type_hindexed, MPI_Type_hindexed, *old)
WIDENED(mpi_type_struct, MPI_Type_struct, old)

/* The library must be told which functions and attributes are Fortran's. */
enum { ADDRESS_FORM = 1, INTEGER_FORM = 3 };
typedef void Copy(int *, int *, MPI_Aint *, MPI_Aint *, MPI_Aint *, int *, int *);
typedef void Delete(int *, int *, MPI_Aint *, MPI_Aint *, int *);
void MPII_Keyval_set_proxy(int keyval, void *copy, void *delete);
void MPII_Grequest_set_lang_f77(MPI_Request request);

static int copy_proxy(Copy *function, int object, int keyval, MPI_Aint state, int form,
                      MPI_Aint value, MPI_Aint *copy, int *flag) {
    int ierror = MPI_SUCCESS;
    function(&object, &keyval, &state, &value, copy, flag, &ierror);
    if (form == INTEGER_FORM) *copy = (int)*copy;
    return ierror;
}

static int delete_proxy(Delete *function, int object, int keyval, UNUSED int form, MPI_Aint value,
                        MPI_Aint state) {
    int ierror = MPI_SUCCESS;
    function(&object, &keyval, &value, &state, &ierror);
    return ierror;
}

#define ATTRIBUTES(create, set, get, Family, Value, form)                                      \
    int MPII_##Family##_set_attr(int, int, MPI_Aint, int);                                     \
    int MPII_##Family##_get_attr(int, int, MPI_Aint *, int *, int);                            \
    BINDING(create, void *copy, void *delete, int *keyval, const Value *state, int *ierror) {  \
        int code = C(MPI_##Family##_create_keyval)(copy, delete, keyval, (void *)(long)*state); \
        if (code == MPI_SUCCESS) MPII_Keyval_set_proxy(*keyval, copy_proxy, delete_proxy);     \
        report(ierror, code);                                                                  \
    }                                                                                          \
    BINDING(set, const int *object, const int *keyval, const Value *value, int *ierror) {      \
        report(ierror, MPII_##Family##_set_attr(*object, *keyval, *value, form));              \
    }                                                                                          \
    BINDING(get, const int *object, const int *keyval, Value *value, int *flag, int *ierror) { \
        MPI_Aint found = *value;                                                               \
        report(ierror, MPII_##Family##_get_attr(*object, *keyval, &found, flag, form));        \
        *value = found;                                                                        \
    }

ATTRIBUTES(mpi_keyval_create, mpi_attr_put, mpi_attr_get, Comm, int, INTEGER_FORM)
ATTRIBUTES(mpi_comm_create_keyval, mpi_comm_set_attr, mpi_comm_get_attr, Comm, long, ADDRESS_FORM)
ATTRIBUTES(mpi_type_create_keyval, mpi_type_set_attr, mpi_type_get_attr, Type, long, ADDRESS_FORM)
ATTRIBUTES(mpi_win_create_keyval, mpi_win_set_attr, mpi_win_get_attr, Win, long, ADDRESS_FORM)

BINDING(mpi_grequest_start, void *query, void *release, void *cancel, void *state, int *request,
        int *ierror) {
    int code = C(MPI_Grequest_start)(query, release, cancel, state, request);
    if (code == MPI_SUCCESS) MPII_Grequest_set_lang_f77(*request);
    report(ierror, code);
}
