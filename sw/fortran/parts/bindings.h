/* The functions that Fortran calls. Those that are not written out here are generated into calls.h.
 *
 * The file that includes this says what they are called:
 *   FUNCTION(result, name, ...)  starts a function, with its parameters
 *   BINDING(name, ...)           starts a subroutine
 *   DETACH(name, ...)            defines a call that gives back a buffer
 *   C(name), CLOCK(name)         are the library's function, and one that returns seconds
 *   special(address)             turns the variables for MPI_IN_PLACE and the like into C's values */

#include <stdlib.h>
#include <string.h>

#define UNUSED __attribute__((unused))
#define FILE_AT(handle) ((MPI_File)(long)*(const int *)(handle))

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

BINDING(mpi_info_create_env, int *info, int *ierror) {
    report(ierror, C(MPI_Info_create_env)(0, NULL, info));
}

BINDING(mpi_pcontrol, const int *level) { C(MPI_Pcontrol)(*level); }

FUNCTION(double, mpi_wtime, void) { return CLOCK(MPI_Wtime)(); }
FUNCTION(double, mpi_wtick, void) { return CLOCK(MPI_Wtick)(); }
FUNCTION(MPI_Aint, mpi_aint_add, const MPI_Aint *a, const MPI_Aint *b) { return *a + *b; }
FUNCTION(MPI_Aint, mpi_aint_diff, const MPI_Aint *a, const MPI_Aint *b) { return *a - *b; }

#define NO_OBJECT
#define OBJECT_PARAMETER const int *object,
#define OBJECT_ARGUMENT *object,
DETACH(mpi_buffer_detach, MPI_Buffer_detach, int, NO_OBJECT, NO_OBJECT)
DETACH(mpi_buffer_detach_c, MPI_Buffer_detach_c, MPI_Count, NO_OBJECT, NO_OBJECT)
DETACH(mpi_comm_detach_buffer, MPI_Comm_detach_buffer, int, OBJECT_PARAMETER, OBJECT_ARGUMENT)
DETACH(mpi_comm_detach_buffer_c, MPI_Comm_detach_buffer_c, MPI_Count, OBJECT_PARAMETER,
       OBJECT_ARGUMENT)
DETACH(mpi_session_detach_buffer, MPI_Session_detach_buffer, int, OBJECT_PARAMETER, OBJECT_ARGUMENT)
DETACH(mpi_session_detach_buffer_c, MPI_Session_detach_buffer_c, MPI_Count, OBJECT_PARAMETER,
       OBJECT_ARGUMENT)

/* C's lengths of these texts count the null. A length of 0 asks for the length alone. */
#define SIZED_TEXT(name, length, call)                                                        \
    TEXT_OUT(name);                                                                           \
    int room = *length <= 0 ? *length : (*length < name##_length ? *length : name##_length) + 1; \
    int code = call;                                                                          \
    pad(name, name##_length, name##_text);                                                    \
    report(ierror, code)

BINDING(mpi_info_get_string, const int *info, const char *key, int *buflen, char *value, int *flag,
        int *ierror, int key_length, int value_length) {
    TEXT_IN(key);
    SIZED_TEXT(value, buflen, C(MPI_Info_get_string)(*info, key_text, &room, value_text, flag));
    if (code == MPI_SUCCESS && *flag) *buflen = room - 1;
}

BINDING(mpi_session_get_nth_pset, const int *session, const int *info, const int *n, int *length,
        char *name, int *ierror, int name_length) {
    SIZED_TEXT(name, length, C(MPI_Session_get_nth_pset)(*session, *info, *n, &room, name_text));
    if (code == MPI_SUCCESS) *length = room - 1;
}

/* Fortran counts from 1. MPI_UNDEFINED stays. */
static void count_from_one(int *indices, int count) {
    for (int i = 0; i < count; i++) indices[i] += indices[i] >= 0;
}

BINDING(mpi_waitany, const int *count, int *requests, int *index, void *status, int *ierror) {
    report(ierror, C(MPI_Waitany)(*count, requests, index, special(status)));
    count_from_one(index, 1);
}

#define ANY(name, function)                                                                   \
    BINDING(name, const int *count, int *requests, int *index, int *flag, void *status,       \
            int *ierror) {                                                                    \
        report(ierror, C(function)(*count, requests, index, flag, special(status)));          \
        count_from_one(index, 1);                                                             \
    }

ANY(mpi_testany, MPI_Testany)
ANY(mpi_request_get_status_any, MPI_Request_get_status_any)

#define SOME(name, function)                                                                  \
    BINDING(name, const int *count, int *requests, int *done, int *indices, void *statuses,   \
            int *ierror) {                                                                    \
        *done = 0;                                                                            \
        report(ierror, C(function)(*count, requests, done, indices, special(statuses)));      \
        count_from_one(indices, *done);                                                       \
    }

SOME(mpi_waitsome, MPI_Waitsome)
SOME(mpi_testsome, MPI_Testsome)
SOME(mpi_request_get_status_some, MPI_Request_get_status_some)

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
typedef int Setter(int, int, MPI_Aint, int);
typedef int Getter(int, int, MPI_Aint *, int *, int);
void MPII_Keyval_set_proxy(int keyval, void *copy, void *delete);
int MPII_Grequest_set_lang_f77(MPI_Request request), PMPII_Grequest_set_lang_f77(MPI_Request);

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
    Setter MPII_##Family##_set_attr, PMPII_##Family##_set_attr;                                \
    Getter MPII_##Family##_get_attr, PMPII_##Family##_get_attr;                                \
    BINDING(create, void *copy, void *delete, int *keyval, const Value *state, int *ierror) {  \
        int code = C(MPI_##Family##_create_keyval)(copy, delete, keyval, (void *)(long)*state); \
        if (code == MPI_SUCCESS) MPII_Keyval_set_proxy(*keyval, copy_proxy, delete_proxy);     \
        report(ierror, code);                                                                  \
    }                                                                                          \
    BINDING(set, const int *object, const int *keyval, const Value *value, int *ierror) {      \
        report(ierror, C(MPII_##Family##_set_attr)(*object, *keyval, *value, form));           \
    }                                                                                          \
    BINDING(get, const int *object, const int *keyval, Value *value, int *flag, int *ierror) { \
        MPI_Aint found = *value;                                                               \
        report(ierror, C(MPII_##Family##_get_attr)(*object, *keyval, &found, flag, form));     \
        *value = found;                                                                        \
    }

ATTRIBUTES(mpi_keyval_create, mpi_attr_put, mpi_attr_get, Comm, int, INTEGER_FORM)
ATTRIBUTES(mpi_comm_create_keyval, mpi_comm_set_attr, mpi_comm_get_attr, Comm, long, ADDRESS_FORM)
ATTRIBUTES(mpi_type_create_keyval, mpi_type_set_attr, mpi_type_get_attr, Type, long, ADDRESS_FORM)
ATTRIBUTES(mpi_win_create_keyval, mpi_win_set_attr, mpi_win_get_attr, Win, long, ADDRESS_FORM)

BINDING(mpi_grequest_start, void *query, void *release, void *cancel, void *state, int *request,
        int *ierror) {
    int code = C(MPI_Grequest_start)(query, release, cancel, state, request);
    if (code == MPI_SUCCESS) C(MPII_Grequest_set_lang_f77)(*request);
    report(ierror, code);
}

/* A data representation's functions. It lasts as long as the process. */
typedef void Conversion(void *, int *, int *, void *, MPI_Offset *, MPI_Aint *, int *);
typedef struct {
    Conversion *read, *write;
    void (*extent)(int *, MPI_Aint *, MPI_Aint *, int *);
    MPI_Aint state;
} Datarep;

#define CONVERSION(way)                                                                       \
    static int way##_proxy(void *user, int type, int count, void *file, MPI_Offset position,  \
                           void *state) {                                                     \
        Datarep *datarep = state;                                                             \
        int ierror = MPI_SUCCESS;                                                             \
        datarep->way(user, &type, &count, file, &position, &datarep->state, &ierror);         \
        return ierror;                                                                        \
    }

CONVERSION(read)
CONVERSION(write)

static int extent_proxy(int type, MPI_Aint *extent, void *state) {
    Datarep *datarep = state;
    int ierror = MPI_SUCCESS;
    datarep->extent(&type, extent, &datarep->state, &ierror);
    return ierror;
}

void mpi_conversion_fn_null_(void);

BINDING(mpi_register_datarep, const char *name, void *read, void *write, void *extent,
        const MPI_Aint *state, int *ierror, int name_length) {
    TEXT_IN(name);
    Datarep *datarep = malloc(sizeof *datarep);
    if (!datarep) abort();
    *datarep = (Datarep){read, write, extent, *state};
    int reads = read != mpi_conversion_fn_null_, writes = write != mpi_conversion_fn_null_;
    report(ierror, C(MPI_Register_datarep)(name_text, reads ? read_proxy : NULL,
                                           writes ? write_proxy : NULL, extent_proxy, datarep));
}
