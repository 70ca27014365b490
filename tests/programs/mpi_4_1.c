/* What MPI 4.1 has added: buffers, statuses, hardware and types. The argument is the ranks on a node. */

#include "check.h"

enum { LONG = 3 * EAGER_LIMIT };

static int next, previous;

static void buffers(void) {
    static unsigned char out[LONG], in[LONG], room[LONG + MPI_BSEND_OVERHEAD];
    MPI_Comm comm;
    MPI_Request flushes[2];
    void *address;
    int bytes, flag;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Comm_attach_buffer(comm, room, sizeof room);
    CHECK(class_of(MPI_Comm_attach_buffer(comm, room, 1)) == MPI_ERR_BUFFER);
    fill(out, LONG, rank);
    CHECK(!MPI_Bsend(out, LONG, MPI_BYTE, next, 0, comm));
    CHECK(class_of(MPI_Bsend(out, 1, MPI_BYTE, next, 0, comm)) == MPI_ERR_BUFFER);
    MPI_Comm_iflush_buffer(comm, flushes);
    MPI_Bsend(out, LONG, MPI_BYTE, next, 0, WORLD);
    MPI_Buffer_iflush(flushes + 1);
    /* A flush does not wait for what comes after it. */
    MPI_Bsend(out, LONG, MPI_BYTE, next, 1, WORLD);
    MPI_Testany(2, flushes, &bytes, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Barrier(WORLD);
    MPI_Recv(in, LONG, MPI_BYTE, previous, 0, comm, MPI_STATUS_IGNORE);
    MPI_Recv(in, LONG, MPI_BYTE, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(2, flushes, MPI_STATUSES_IGNORE);
    MPI_Recv(in, LONG, MPI_BYTE, previous, 1, WORLD, MPI_STATUS_IGNORE);
    CHECK(holds(in, LONG, previous));
    MPI_Buffer_flush(), MPI_Comm_flush_buffer(comm);
    MPI_Comm_detach_buffer(comm, &address, &bytes);
    CHECK(address == room && bytes == sizeof room);
    MPI_Buffer_detach(&address, &bytes);
    CHECK(address == MPI_BUFFER_AUTOMATIC);
    MPI_Comm_free(&comm);
}

static void statuses(void) {
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    MPI_Status found[3] = {{.MPI_ERROR = MPI_ERR_OTHER}};
    int flag = 0, index = -1, count, indices[3];
    for (int i = 1; i < 3; i++) MPI_Irecv(NULL, 0, MPI_INT, previous, i, WORLD, requests + i);
    MPI_Send(NULL, 0, MPI_INT, next, 2, WORLD);
    while (!flag) MPI_Request_get_status_any(3, requests, &index, &flag, found);
    CHECK(index == 2 && found->MPI_TAG == 2);
    MPI_Request_get_status_some(3, requests, &count, indices, found);
    MPI_Request_get_status_all(3, requests, &flag, found);
    CHECK(count == 1 && indices[0] == 2 && !flag);
    MPI_Barrier(WORLD);
    MPI_Send(NULL, 0, MPI_INT, next, 1, WORLD);
    while (!flag) MPI_Request_get_status_all(3, requests, &flag, found);
    CHECK(found[0].MPI_TAG == MPI_ANY_TAG && found[1].MPI_TAG == 1 && found[2].MPI_TAG == 2);
    CHECK(found[0].MPI_ERROR == MPI_SUCCESS);
    CHECK(requests[1] != MPI_REQUEST_NULL && requests[2] != MPI_REQUEST_NULL);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);

    MPI_Issend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, requests);
    MPI_Cancel(requests);
    MPI_Request_get_status(*requests, &flag, found);
    MPI_Test_cancelled(found, &count);
    CHECK(flag && count);
    MPI_Request_free(requests);
}

/* Or 0, if the rank is in none. */
static int size_of_split(int type, const char *key, const char *value) {
    MPI_Info info;
    MPI_Comm part;
    int members = 0;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    MPI_Comm_split_type(WORLD, type, 0, info, &part);
    if (part != MPI_COMM_NULL) MPI_Comm_size(part, &members), MPI_Comm_free(&part);
    MPI_Info_free(&info);
    return members;
}

static void hardware(int on_node) {
    const char *resource = "mpi_hw_resource_type";
    char node[MPI_MAX_INFO_KEY], core[MPI_MAX_INFO_KEY];
    MPI_Info info;
    MPI_Get_hw_resource_info(&info);
    MPI_Info_get_nthkey(info, 0, node), MPI_Info_get_nthkey(info, 1, core);
    MPI_Info_free(&info);
    CHECK(size_of_split(MPI_COMM_TYPE_HW_GUIDED, resource, node) == on_node);
    CHECK(size_of_split(MPI_COMM_TYPE_HW_GUIDED, resource, "abacus") == 0);
    CHECK(size_of_split(MPI_COMM_TYPE_RESOURCE_GUIDED, resource, core) == 1);
    CHECK(size_of_split(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://WORLD") == size);
    CHECK(size_of_split(MPI_COMM_TYPE_HW_UNGUIDED, "a", "b") == (on_node < size ? on_node : 1));
    enum { NEIGHBORHOOD_OF_MPICH_4_0 = 4 };
    CHECK(size_of_split(NEIGHBORHOOD_OF_MPICH_4_0, "nbhd_common_dirname", ".") == size);
    CHECK(size_of_split(NEIGHBORHOOD_OF_MPICH_4_0, "nbhd_common_dirname", rank ? "." : "/") == 0);
}

static void types(void) {
    /* In half precision, 1.5 + 2.25 = 3.75 and (1.5 + 2i)(2.25 + i) = 1.375 + 6i. */
    unsigned short a[2] = {0x3e00, 0x4000}, b[2] = {0x4080, 0x3c00}, sum = a[0];
    MPI_Reduce_local(b, &sum, 1, MPI_REAL2, MPI_SUM);
    MPI_Reduce_local(a, b, 1, MPI_COMPLEX4, MPI_PROD);
    CHECK(sum == 0x4380 && b[0] == 0x3d80 && b[1] == 0x4600);
    __int128 wide = ~0ul, truth = (__int128)1 << 100;
    MPI_Allreduce(MPI_IN_PLACE, &wide, 1, MPI_INTEGER16, MPI_SUM, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &truth, 1, MPI_LOGICAL16, MPI_LAND, WORLD);
    CHECK(wide == (__int128)~0ul * size && truth == 1);
}

static void names_and_errors(void) {
    char name[MPI_MAX_OBJECT_NAME];
    int length, class, code;
    MPI_Datatype pair;
    MPI_Comm_get_name(MPI_COMM_NULL, name, &length), CHECK(!strcmp(name, "MPI_COMM_NULL"));
    MPI_Type_get_name(MPI_DATATYPE_NULL, name, &length), CHECK(!strcmp(name, "MPI_DATATYPE_NULL"));
    MPI_Win_get_name(MPI_WIN_NULL, name, &length), CHECK(!strcmp(name, "MPI_WIN_NULL"));
    MPI_Type_get_value_index(MPI_FLOAT, MPI_FLOAT, &pair), CHECK(pair == MPI_DATATYPE_NULL);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Add_error_class(&class), MPI_Add_error_code(class, &code), MPI_Add_error_string(code, "x");
    CHECK(MPI_Remove_error_class(class) && MPI_Remove_error_code(code) && MPI_Remove_error_class(code));
    CHECK(!MPI_Remove_error_string(code) && !MPI_Remove_error_code(code) && !MPI_Remove_error_class(class));

    /* With no elements, any operation applies. */
    MPI_Win window;
    MPI_Win_create(name, 1, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Accumulate(name, 0, MPI_BYTE, next, 0, 0, MPI_BYTE, MPI_SUM, window);
    MPI_Win_fence(0, window);
    /* MPI_PROC_NULL stands for the first rank that has any memory, which no other can reach. */
    MPI_Aint bytes;
    void *base;
    MPI_Win_shared_query(window, MPI_PROC_NULL, &bytes, &length, &base);
    CHECK(bytes == (rank == 0));
    MPI_Win_free(&window);
}

static void tools(void) {
    int events, sources;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &events);
    CHECK(!MPI_T_event_get_num(&events) && !MPI_T_source_get_num(&sources) && !events && !sources);
    CHECK(MPI_T_event_get_index("none", &events) == MPI_T_ERR_INVALID_NAME);
    CHECK(MPI_T_source_get_timestamp(0, &(MPI_Count){0}) == MPI_T_ERR_INVALID_INDEX);
    MPI_T_finalize();
}

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2);
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    buffers(), statuses(), hardware(atoi(argv[1])), types(), names_and_errors(), tools();
    return finish();
}
