/* Sessions: alone, again after the last has ended, and with the argument "world" around MPI_Init. */

#include "check.h"

static int raised;

static void note(MPI_Session *session, int *code, ...) { (void)session, raised = class_of(*code); }

static int has_hint(MPI_Info info, const char *key, const char *wanted) {
    char value[64];
    int length = sizeof value, found;
    MPI_Info_get_string(info, key, &length, value, &found);
    MPI_Info_free(&info);
    return found && !strcmp(value, wanted);
}

static MPI_Comm comm_of(MPI_Session session, const char *set) {
    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, set, &group);
    MPI_Comm_create_from_group(group, "whole", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    MPI_Group_free(&group);
    return comm;
}

static void process_sets(MPI_Session session) {
    char name[MPI_MAX_PSET_NAME_LEN];
    int sets, length = 0;
    MPI_Info info;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &sets);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 1, &length, name);
    CHECK(sets == 2 && length == sizeof "mpi://SELF");
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 1, &length, name);
    MPI_Session_get_pset_info(session, name, &info);
    CHECK(has_hint(info, "mpi_size", "1"));
    MPI_Session_get_pset_info(session, "mpi://MOON", &info);
    CHECK(raised == MPI_ERR_ARG);
    MPI_Session_call_errhandler(session, MPI_ERR_SESSION);
    CHECK(raised == MPI_ERR_SESSION);
}

/* The first rank and the rest. A session's buffer serves whatever is derived from it. */
static void halves(MPI_Session session, MPI_Comm all) {
    MPI_Group whole, groups[2];
    MPI_Comm between;
    MPI_Comm_group(all, &whole);
    MPI_Group_incl(whole, 1, (int[]){0}, groups), MPI_Group_excl(whole, 1, (int[]){0}, groups + 1);
    MPI_Intercomm_create_from_groups(groups[rank > 0], 0, groups[rank == 0], 0, "halves",
                                     MPI_INFO_NULL, MPI_ERRORS_RETURN, &between);
    CHECK(class_of(MPI_Bsend(&rank, 1, MPI_INT, 0, 0, between)) == MPI_ERR_BUFFER);
    MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
    if (rank <= 1) {
        int other;
        CHECK(!MPI_Bsend(&rank, 1, MPI_INT, 0, 0, between));
        MPI_Recv(&other, 1, MPI_INT, 0, 0, between, MPI_STATUS_IGNORE);
        CHECK(other == !rank);
    }
    MPI_Session_flush_buffer(session);
    MPI_Comm_free(&between);
    MPI_Group_free(&whole), MPI_Group_free(groups), MPI_Group_free(groups + 1);
}

static MPI_Session open_and_use(void) {
    MPI_Errhandler handler;
    MPI_Session session;
    MPI_Info info;
    MPI_Session_create_errhandler(note, &handler);
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "many");
    raised = 0;
    CHECK(MPI_Session_init(info, handler, &session) && raised == MPI_ERR_ARG);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_FUNNELED");
    MPI_Session_init(info, handler, &session);
    MPI_Errhandler_free(&handler), MPI_Info_free(&info);
    MPI_Session_get_info(session, &info);
    CHECK(has_hint(info, "thread_level", "MPI_THREAD_FUNNELED"));
    raised = 0;
    process_sets(session);

    MPI_Comm all = comm_of(session, "mpi://WORLD");
    MPI_Comm_rank(all, &rank), MPI_Comm_size(all, &size);
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, all);
    CHECK(sum == size * (size - 1) / 2);
    halves(session, all);
    MPI_Comm_free(&all);
    return session;
}

static MPI_Session last;

static void end_last(void) { CHECK(!MPI_Session_finalize(&last) && last == MPI_SESSION_NULL); }

int main(int argc, char **argv) {
    int with_world = argc > 1 && !strcmp(argv[1], "world"), flag;
    atexit(end_last);
    last = open_and_use();
    MPI_Initialized(&flag);
    CHECK(!flag);
    if (with_world) {
        start();
        MPI_Session second = open_and_use();
        MPI_Finalize();
        MPI_Session_finalize(&second);
    }
    end_last();
    last = open_and_use();
    MPI_Finalized(&flag);
    CHECK(flag == with_world);
    if (rank == 0) puts("ok");
}
