// Exceptions pass through MPI from an error handler and from a callback, and MPI goes on working.

#include <cstdio>
#include <mpi.h>
#include <thread>

static void handler(MPI_Comm *, int *code, ...) { throw *code; }

static int deleter(MPI_Comm, int, void *armed, void *) {
    if (*static_cast<bool *>(armed)) throw int{MPI_ERR_OTHER};
    return MPI_SUCCESS;
}

template <typename Call> static void throws(int expected, Call call) {
    try {
        call();
    } catch (int code) {
        MPI_Error_class(code, &code);
        if (code == expected) return;
    }
    MPI_Abort(MPI_COMM_WORLD, 3);
}

int main() {
    int level, rank, key;
    bool armed = true;
    MPI_Comm comm;
    MPI_Errhandler thrower;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_errhandler(handler, &thrower);
    MPI_Comm_set_errhandler(comm, thrower);
    throws(MPI_ERR_TAG, [&] { MPI_Send(&rank, 1, MPI_INT, 0, -5, comm); });
    throws(MPI_ERR_ARG, [&] { MPI_Comm_call_errhandler(comm, MPI_ERR_ARG); });

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, deleter, &key, nullptr);
    MPI_Comm_set_attr(comm, key, &armed);
    throws(MPI_ERR_OTHER, [&] { MPI_Comm_free(&comm); });
    armed = false;
    std::thread([&] { MPI_Comm_free(&comm); }).join();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    if (rank == 0) std::puts("ok");
}
