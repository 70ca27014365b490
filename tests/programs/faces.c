/* Each kind of value that differs between ABIs, on its way into the library and out of it. */

#include "check.h"

enum { MANY = 300 };

static void ranks_and_tags(void) {
    MPI_Status status;
    int value = rank, ranks[2] = {MPI_PROC_NULL, 0}, translated[2], before, after, no = 0;
    MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 3, WORLD, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
    status.MPI_ERROR = 1234;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % size, 5, MPI_ANY_SOURCE, MPI_ANY_TAG,
                         WORLD, &status);
    CHECK(status.MPI_SOURCE == value && status.MPI_TAG == 5 && status.MPI_ERROR == 1234);
    for (int wrong = -6; wrong < 0; wrong++) {
        int code = MPI_Send(&value, 1, MPI_INT, wrong, 0, WORLD);
        CHECK(class_of(code) == (wrong == MPI_PROC_NULL ? MPI_SUCCESS : MPI_ERR_RANK));
    }

    MPI_Group group;
    MPI_Comm line;
    MPI_Comm_group(WORLD, &group);
    MPI_Group_translate_ranks(group, 2, ranks, group, translated);
    CHECK(translated[0] == MPI_PROC_NULL && translated[1] == 0);
    MPI_Cart_create(WORLD, 1, &size, &no, 0, &line);
    MPI_Cart_shift(line, 0, size, &before, &after);
    CHECK(before == MPI_PROC_NULL && after == MPI_PROC_NULL);
    CHECK(!MPI_Topo_test(line, &value) && value == MPI_CART);
    CHECK(!MPI_Comm_compare(line, WORLD, &value) && value == MPI_CONGRUENT);
    CHECK(!MPI_Comm_free(&line) && line == MPI_COMM_NULL);
    CHECK(!MPI_Group_free(&group) && group == MPI_GROUP_NULL);
}

static void arrays_of_requests(void) {
    MPI_Request requests[MANY];
    MPI_Status statuses[2];
    int values[MANY], pair[2] = {0, 0}, index;
    for (int i = 0; i < MANY; i++) MPI_Irecv(&values[i], 1, MPI_INT, rank, i, WORLD, &requests[i]);
    for (int i = MANY - 1; i >= 0; i--) {
        MPI_Send(&i, 1, MPI_INT, rank, i, WORLD);
        MPI_Waitany(MANY, requests, &index, MPI_STATUS_IGNORE);
        CHECK(index == i && values[i] == i && requests[i] == MPI_REQUEST_NULL);
    }

    MPI_Isend(pair, 2, MPI_INT, rank, 0, WORLD, &requests[0]);
    MPI_Irecv(values, 1, MPI_INT, rank, 0, WORLD, &requests[1]);
    CHECK(class_of(MPI_Waitall(2, requests, statuses)) == MPI_ERR_IN_STATUS);
    CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS);
    CHECK(class_of(statuses[1].MPI_ERROR) == MPI_ERR_TRUNCATE);

    MPI_Count elements;
    MPI_Status_set_elements_x(statuses, MPI_INT, 5000000000);
    MPI_Status_set_cancelled(statuses, 1);
    CHECK(!MPI_Get_elements_x(statuses, MPI_INT, &elements) && elements == 5000000000);
    CHECK(!MPI_Test_cancelled(statuses, &index) && index == 1);
}

static void contents_of_a_distributed_array(void) {
    int lengths[2] = {8, 6}, ways[2] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE};
    int blocks[2] = {2, MPI_DISTRIBUTE_DFLT_DARG}, grid[2] = {2, 1}, given[12], counts[3], how;
    MPI_Datatype type, element;
    MPI_Type_create_darray(2, 0, 2, lengths, ways, blocks, grid, MPI_ORDER_FORTRAN, MPI_FLOAT, &type);
    MPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &how);
    MPI_Type_get_contents(type, 12, 0, 1, given, NULL, &element);
    CHECK(how == MPI_COMBINER_DARRAY && element == MPI_FLOAT && given[11] == MPI_ORDER_FORTRAN);
    CHECK(!memcmp(&given[5], ways, sizeof ways) && !memcmp(&given[7], blocks, sizeof blocks));
    MPI_Type_free(&type);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK(*type == MPI_LONG);
    for (int i = 0; i < *count; i++) ((long *)inout)[i] += ((long *)in)[i];
}

static int handled;

static void handle(MPI_Comm *comm, int *code, ...) {
    CHECK(*comm == MPI_COMM_SELF);
    handled = class_of(*code);
}

static int refuse_once(MPI_Comm comm, int key, void *value, void *state) {
    (void)key, (void)value;
    CHECK(comm == MPI_COMM_SELF);
    return (*(int *)state)++ ? MPI_SUCCESS : MPI_ERR_ROOT;
}

static void the_programs_functions(void) {
    MPI_Op op;
    MPI_Errhandler handler;
    long sum = 1;
    int key, calls = 0;
    MPI_Op_create(add, 1, &op);
    CHECK(!MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, op, WORLD) && sum == size);
    MPI_Op_free(&op);
    MPI_Comm_create_errhandler(handle, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, refuse_once, &key, &calls);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &sum);
    CHECK(MPI_Comm_delete_attr(MPI_COMM_SELF, key) == MPI_ERR_ROOT && handled == MPI_ERR_ROOT);
    CHECK(!MPI_Comm_delete_attr(MPI_COMM_SELF, key));
    CHECK(!MPI_Comm_free_keyval(&key) && key == MPI_KEYVAL_INVALID);
}

static void predefined_attributes(void) {
    MPI_Win window;
    int *value, found;
    void *base;
    CHECK(!MPI_Comm_get_attr(WORLD, MPI_IO, &value, &found) && *value == MPI_ANY_SOURCE);
    CHECK(!MPI_Comm_get_attr(WORLD, MPI_HOST, &value, &found) && *value == MPI_PROC_NULL);
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, &value, &found);
    CHECK(*value == MPI_WIN_FLAVOR_ALLOCATE);
    CHECK(!MPI_Win_get_attr(window, MPI_WIN_MODEL, &value, &found) && *value == MPI_WIN_UNIFIED);
    CHECK(!MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED, window));
    MPI_Win_free(&window);
}

static void texts_keep_to_the_abis_limits(void) {
    char text[MPI_MAX_OBJECT_NAME + 1], name[300] = "";
    int length;
    memset(name, 'x', sizeof name - 1);
    MPI_Comm_set_name(WORLD, name);
    text[MPI_MAX_OBJECT_NAME] = '!';
    MPI_Comm_get_name(WORLD, text, &length);
    CHECK(length == MPI_MAX_OBJECT_NAME - 1 && text[MPI_MAX_OBJECT_NAME] == '!');
}

static void handles_as_integers(void) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
#ifdef MPI_ABI_VERSION
    CHECK(MPI_Comm_toint(WORLD) == 0x101 && MPI_Type_fromint(0x209) == MPI_INT);
    CHECK(MPI_Comm_fromint(MPI_Comm_toint(comm)) == comm);
#else
    CHECK(MPI_Comm_f2c(MPI_Comm_c2f(comm)) == comm);
    CHECK(MPI_File_f2c(MPI_File_c2f(MPI_FILE_NULL)) == MPI_FILE_NULL);
#endif
#ifdef OPEN_MPI
    CHECK(MPI_Comm_c2f(WORLD) == 0 && MPI_Type_f2c(39) == MPI_INT);
#endif
    MPI_Comm_free(&comm);
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    ranks_and_tags();
    arrays_of_requests();
    contents_of_a_distributed_array();
    the_programs_functions();
    predefined_attributes();
    texts_keep_to_the_abis_limits();
    handles_as_integers();
    return finish();
}
