/* Start and end, small queries, the clock, and errors that return. */

#include "check.h"
#include <limits.h>

static void check_phase(int initialized, int finalized) {
    int flag;
    CHECK(MPI_Initialized(&flag) == MPI_SUCCESS && flag == initialized);
    CHECK(MPI_Finalized(&flag) == MPI_SUCCESS && flag == finalized);
}

static void queries(void) {
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length, version, subversion, *value, found;
    MPI_Get_version(&version, &subversion);
    CHECK(version == MPI_VERSION && subversion == MPI_SUBVERSION);
    MPI_Get_library_version(text, &length);
    CHECK(length == (int)strlen(text) && strstr(text, OUR_POLICY ? "matchwire" : "MPICH"));
    MPI_Get_processor_name(text, &length);
    CHECK(length > 0 && length == (int)strlen(text));
    MPI_Error_string(MPI_ERR_TRUNCATE, text, &length);
    CHECK(length == (int)strlen(text) && strstr(text, "truncated"));
    MPI_Type_get_name(MPI_DOUBLE, text, &length);
    CHECK(strcmp(text, "MPI_DOUBLE") == 0);
    MPI_Comm_get_attr(WORLD, MPI_IO, &value, &found);
    CHECK(found && *value == MPI_ANY_SOURCE);
    MPI_Comm_get_attr(WORLD, MPI_HOST, &value, &found);
    CHECK(found && *value == MPI_PROC_NULL);
    MPI_Comm_get_attr(WORLD, MPI_WTIME_IS_GLOBAL, &value, &found);
    CHECK(found && *value == OUR_POLICY);
    CHECK(PMPI_Comm_size(WORLD, &length) == MPI_SUCCESS && length == size);
    CHECK(MPI_Pcontrol(1) == MPI_SUCCESS);
}

static void memory(void) {
    unsigned char *bytes;
    MPI_Aint first, last;
    MPI_Alloc_mem(100, MPI_INFO_NULL, &bytes);
    fill(bytes, 100, rank);
    MPI_Bcast(bytes, 100, MPI_BYTE, 0, WORLD);
    CHECK(holds(bytes, 100, 0));
    MPI_Get_address(bytes, &first);
    MPI_Get_address(bytes + 99, &last);
    CHECK(MPI_Aint_diff(last, first) == 99 && MPI_Aint_add(first, 99) == last);
    MPI_Free_mem(bytes);
}

static void the_clock_moves_by_being_read(void) {
    CHECK(MPI_Wtick() > 0 && MPI_Wtick() <= 1e-6);
    for (double begin = MPI_Wtime(), now = begin; now - begin < 10e-6;) {
        double before = now;
        now = MPI_Wtime();
        CHECK(now >= before);
    }
}

static void errors_return_their_class(void) {
    MPI_Comm copy, stale;
    MPI_Errhandler handler;
    MPI_Request request = MPI_REQUEST_NULL;
    double x = 0, y;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_get_errhandler(copy, &handler);
    CHECK(handler == MPI_ERRORS_RETURN);
    MPI_Errhandler_free(&handler);
    CHECK(handler == MPI_ERRHANDLER_NULL);
    CHECK(class_of(MPI_Send(&x, -1, MPI_INT, 0, 0, copy)) == MPI_ERR_COUNT);
    CHECK(class_of(MPI_Send(&x, 1, MPI_DATATYPE_NULL, 0, 0, copy)) == MPI_ERR_TYPE);
    CHECK(class_of(MPI_Send(&x, 1, MPI_INT, size, 0, copy)) == MPI_ERR_RANK);
    CHECK(class_of(MPI_Send(&x, 1, MPI_INT, MPI_ANY_SOURCE, 0, copy)) == MPI_ERR_RANK);
    CHECK(class_of(MPI_Send(&x, 1, MPI_INT, 0, MPI_ANY_TAG, copy)) == MPI_ERR_TAG);
    CHECK(class_of(MPI_Send(NULL, 1, MPI_INT, 0, 0, copy)) == MPI_ERR_BUFFER);
    CHECK(class_of(MPI_Bcast(&x, 1, MPI_INT, size, copy)) == MPI_ERR_ROOT);
    CHECK(class_of(MPI_Allreduce(&x, &y, 1, MPI_DOUBLE, MPI_BXOR, copy)) == MPI_ERR_OP);
    CHECK(class_of(MPI_Reduce_local(&x, &x, 1, MPI_DOUBLE, MPI_SUM)) == MPI_ERR_BUFFER);
    CHECK(class_of(MPI_Allreduce(&x, &y, 1, MPI_DOUBLE, MPI_OP_NULL, copy)) == MPI_ERR_OP);
    CHECK(class_of(MPI_Comm_rank(copy, NULL)) == MPI_ERR_ARG);
    stale = copy;
    MPI_Comm_free(&copy);
    if (!OUR_POLICY) return;
    CHECK(MPI_Barrier(stale) == MPI_ERR_COMM && MPI_Barrier(MPI_COMM_NULL) == MPI_ERR_COMM);
    CHECK(MPI_Comm_free(&(MPI_Comm){WORLD}) == MPI_ERR_COMM);
    CHECK(MPI_Request_free(&request) == MPI_ERR_REQUEST);
    CHECK(MPI_Wait(&(MPI_Request){12345}, MPI_STATUS_IGNORE) == MPI_ERR_REQUEST);
    CHECK(MPI_Send(&x, INT_MAX, MPI_DOUBLE, 0, 0, WORLD) == MPI_ERR_COUNT);
    CHECK(MPI_Comm_join(0, &copy) == MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK(MPI_Init(NULL, NULL) == MPI_ERR_OTHER);
}

int main(void) {
    int provided, level, is_main;
    check_phase(0, 0);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    CHECK(level == provided && is_main && provided == MPI_THREAD_MULTIPLE);
    check_phase(1, 0);
    queries();
    memory();
    the_clock_moves_by_being_read();
    errors_return_their_class();
    finish();
    check_phase(1, 1);
    return 0;
}
