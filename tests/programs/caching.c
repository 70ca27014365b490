/* Attributes, info objects, error handlers, a profiler and the tool interface. */

#include "check.h"

static char deleted[8];
static int raised, barriers;

/* A profiler's wrapper. */
int MPI_Barrier(MPI_Comm comm) {
    barriers++;
    return PMPI_Barrier(comm);
}

/* Communicates, as the function of a library's attribute may. */
static int note_deletion(MPI_Comm comm, int key, void *value, void *state) {
    CHECK(key != MPI_KEYVAL_INVALID && state == deleted);
    strcat(deleted, value);
    return MPI_Barrier(comm);
}

static void attributes(void) {
    MPI_Comm first, second;
    int kept, dropped, found;
    char *value, name[MPI_MAX_OBJECT_NAME];
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_deletion, &kept, deleted);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_deletion, &dropped, deleted);
    MPI_Comm_dup(WORLD, &first);
    MPI_Comm_set_name(first, "first");
    MPI_Comm_set_attr(first, kept, "a");
    MPI_Comm_set_attr(first, kept, "b");
    MPI_Comm_set_attr(first, dropped, "c");
    MPI_Comm_dup(first, &second);
    MPI_Comm_get_attr(second, dropped, &value, &found);
    CHECK(!found);
    MPI_Comm_get_attr(second, kept, &value, &found);
    CHECK(found && !strcmp(value, "b"));
    MPI_Comm_get_name(first, name, &found);
    CHECK(found == 5 && !strcmp(name, "first"));
    MPI_Comm_delete_attr(first, dropped);
    MPI_Comm_set_attr(MPI_COMM_SELF, kept, "x");
    MPI_Comm_set_attr(MPI_COMM_SELF, dropped, "y");
    MPI_Comm_free_keyval(&kept), MPI_Comm_free_keyval(&dropped);
    MPI_Comm_free(&first), MPI_Comm_free(&second);
    CHECK(!strcmp(deleted, "acbb") && barriers == 4);
}

static void infos(void) {
    MPI_Info info, copy;
    char text[MPI_MAX_INFO_KEY + 1];
    int found, keys;
    MPI_Info_create(&info);
    MPI_Info_set(info, "colour", "red");
    MPI_Info_set(info, "shape", "round");
    MPI_Info_set(info, "colour", "green");
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(info, "colour");
    MPI_Info_get_nthkey(info, 0, text);
    MPI_Info_get_nkeys(copy, &keys);
    CHECK(!strcmp(text, "shape") && keys == 2);
    MPI_Info_get(copy, "colour", OUR_POLICY ? 3 : 9, text, &found);
    CHECK(found && !strcmp(text, OUR_POLICY ? "gre" : "green"));
    MPI_Info_free(&info), MPI_Info_free(&copy);
}

static void note_error(MPI_Comm *comm, int *code, ...) {
    CHECK(*comm != WORLD);
    raised = class_of(*code);
}

static void handlers(void) {
    MPI_Comm parent, child;
    MPI_Errhandler handler;
    char text[MPI_MAX_ERROR_STRING];
    int class, code, length;
    MPI_Comm_dup(WORLD, &parent);
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(parent, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_split(parent, 0, 0, &child);
    code = MPI_Send(NULL, 0, MPI_INT, 0, -7, child);
    MPI_Error_string(code, text, &length);
    CHECK(raised == MPI_ERR_TAG && (!OUR_POLICY || strstr(text, "tag=-7")));
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "out of cheese");
    MPI_Comm_call_errhandler(child, code);
    MPI_Error_string(code, text, &length);
    CHECK(raised == class && class > MPI_ERR_LASTCODE && !strcmp(text, "out of cheese"));
    MPI_Comm_free(&parent), MPI_Comm_free(&child);
}

static void the_cards_counters(void) {
    MPI_T_pvar_session session;
    MPI_T_pvar_handle waiting, early;
    unsigned long long value;
    int index, count;
    CHECK(MPI_T_pvar_get_num(&count) == MPI_T_ERR_NOT_INITIALIZED);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &count);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_get_index("unexpected_length", MPI_T_PVAR_CLASS_LEVEL, &index);
    MPI_T_pvar_handle_alloc(session, index, NULL, &waiting, &count);
    MPI_T_pvar_get_index("unexpected_short", MPI_T_PVAR_CLASS_COUNTER, &index);
    MPI_T_pvar_handle_alloc(session, index, NULL, &early, &count);
    CHECK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES) == MPI_SUCCESS);
    CHECK(MPI_T_pvar_reset(session, early) == MPI_T_ERR_PVAR_NO_WRITE);
    for (int tag = 0; tag < 3; tag++) MPI_Send(NULL, 0, MPI_INT, rank, tag, WORLD);
    be_late();
    for (unsigned tag = 0; tag < 3; tag++) {
        CHECK(!MPI_T_pvar_read(session, waiting, &value) && value == 3 - tag);
        MPI_Recv(NULL, 0, MPI_INT, rank, tag, WORLD, MPI_STATUS_IGNORE);
    }
    CHECK(!MPI_T_pvar_read(session, early, &value) && value == 3);
    MPI_T_pvar_handle_free(session, &early);
    CHECK(MPI_T_pvar_read(session, early, &value) == MPI_T_ERR_INVALID_HANDLE);
    MPI_T_pvar_session_free(&session);
    MPI_T_finalize();
}

int main(void) {
    start();
    attributes();
    infos();
    handlers();
    if (OUR_POLICY) the_cards_counters();
    finish();
    return strcmp(deleted, "acbbyx") != 0;
}
