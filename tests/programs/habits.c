/* What the standard leaves open, and programs have come to expect of MPICH. On two ranks. */

#include "check.h"

#if MPI_VERSION < 4
int MPI_Info_create_env(int, char **, MPI_Info *);
int MPI_Comm_create_from_group(MPI_Group, const char *, MPI_Info, MPI_Errhandler, MPI_Comm *);
int MPI_Intercomm_create_from_groups(MPI_Group, int, MPI_Group, int, const char *, MPI_Info,
                                     MPI_Errhandler, MPI_Comm *);
#endif

static int keys_of_the_environment(void) {
    MPI_Info info;
    int keys;
    MPI_Info_create_env(0, NULL, &info);
    MPI_Info_get_nkeys(info, &keys);
    MPI_Info_free(&info);
    return keys;
}

static void the_handle_freed_last_is_given_out_first(void) {
    MPI_Datatype first, second;
    MPI_Type_contiguous(2, MPI_INT, &first);
    MPI_Type_contiguous(3, MPI_INT, &second);
    MPI_Datatype copy = first;
    MPI_Type_free(&second), MPI_Type_free(&first);
    MPI_Type_contiguous(4, MPI_INT, &first);
    CHECK(first == copy);
    MPI_Type_free(&first);
}

static void logical_operations_take_floats(void) {
#define LOGICAL(type, handle)                                                                    \
    {                                                                                            \
        type own[3] = {rank ? -0.0 : 0.0, rank ? 0.25 : 0, -3}, either[3];                       \
        MPI_Allreduce(own, either, 3, handle, MPI_LXOR, WORLD);                                  \
        CHECK(either[0] == 0 && either[1] == 1 && either[2] == 0);                               \
    }
    LOGICAL(float, MPI_FLOAT) LOGICAL(double, MPI_DOUBLE) LOGICAL(long double, MPI_LONG_DOUBLE)
}

static void only_rank_0_gets_a_grid_of_no_dimensions(void) {
    MPI_Comm line, point;
    int no = 0;
    MPI_Cart_create(WORLD, 1, &size, &no, 0, &line);
    MPI_Cart_sub(line, &no, &point);
    CHECK((point == MPI_COMM_NULL) == (rank > 0));
    if (rank == 0) MPI_Comm_free(&point);
    MPI_Comm_free(&line);
}

static void a_synchronous_send_to_oneself_completes_its_receive(void) {
    static char out[2 * EAGER_LIMIT], in[2 * EAGER_LIMIT];
    for (int length = 1, done; length < LENGTH(out); length *= 20) {
        MPI_Request request;
        MPI_Irecv(in, length, MPI_CHAR, rank, 0, WORLD, &request);
        MPI_Ssend(out, length, MPI_CHAR, rank, 0, WORLD);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK(done);
    }
}

static void messages_to_oneself_need_no_wait(void) {
    MPI_Request sends[12], receive;
    MPI_Message message;
    char sent[200] = "", got[200];
    int done;
    for (int i = 0; i < 12; i++) MPI_Isend(sent, 200, MPI_CHAR, rank, 0, WORLD, &sends[i]);
    MPI_Testall(12, sends, &done, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 12; i++) MPI_Recv(got, 200, MPI_CHAR, rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(12, sends, MPI_STATUSES_IGNORE);
    if (getenv("ANY_SEND_PATH")) CHECK(done);

    MPI_Issend(sent, 200, MPI_CHAR, rank, 0, WORLD, sends);
    MPI_Mprobe(rank, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(got, 200, MPI_CHAR, &message, &receive);
    MPI_Test(&receive, &done, MPI_STATUS_IGNORE);
    CHECK(done || !OUR_POLICY);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Wait(sends, MPI_STATUS_IGNORE);
}

static void communicators_come_from_groups_alone(void) {
    MPI_Group all, own, other;
    MPI_Comm both, across;
    int peer = !rank, sum;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &rank, &own), MPI_Group_incl(all, 1, &peer, &other);
    MPI_Comm_create_from_group(all, "both", MPI_INFO_NULL, MPI_ERRORS_RETURN, &both);
    CHECK(!OUR_POLICY || class_of(MPI_Send(NULL, 0, MPI_INT, 2, 0, both)) == MPI_ERR_RANK);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, both);
    CHECK(sum == 1);
    MPI_Intercomm_create_from_groups(own, 0, other, 0, "across", MPI_INFO_NULL,
                                     MPI_ERRORS_ARE_FATAL, &across);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, across);
    CHECK(sum == peer);
    MPI_Comm_free(&both), MPI_Comm_free(&across);
    MPI_Group_free(&all), MPI_Group_free(&own), MPI_Group_free(&other);
}

int main(void) {
    char name[MPI_MAX_OBJECT_NAME];
    int keys = keys_of_the_environment(), length;
    start();
    CHECK(keys == keys_of_the_environment());
    MPI_Type_get_name(MPI_C_FLOAT_COMPLEX, name, &length);
    CHECK(!strcmp(name, "MPI_C_COMPLEX"));
    the_handle_freed_last_is_given_out_first();
    logical_operations_take_floats();
    only_rank_0_gets_a_grid_of_no_dimensions();
    a_synchronous_send_to_oneself_completes_its_receive();
    communicators_come_from_groups_alone();
    messages_to_oneself_need_no_wait();
    return finish();
}
