// The MPI:: classes, which Open MPI 4 has in a library of its own.

#include <mpi.h>

#include <cstdio>

static int handled, copied;

static void add(const void *in, void *inout, int, const MPI::Datatype &type) {
    if (type == MPI::INT) *static_cast<int *>(inout) += *static_cast<const int *>(in);
}

static void handle(MPI::Comm &comm, int *code, ...) {
    if (comm == MPI::COMM_WORLD) handled = MPI::Get_error_class(*code);
}

static int copy(const MPI::Comm &, int, void *, void *value, void *result, bool &flag) {
    *static_cast<void **>(result) = value;
    flag = true;
    return copied++;
}

static int forget(MPI::Comm &, int, void *, void *) { return MPI::SUCCESS; }

int main() {
    MPI::Init();
    MPI::Intracomm &world = MPI::COMM_WORLD;
    int rank = world.Get_rank(), size = world.Get_size(), one = 1, sum = 0, thrown = 0;
    MPI::Op op;
    op.Init(add, true);
    world.Allreduce(&one, &sum, 1, MPI::INT, op);

    world.Set_attr(MPI::Comm::Create_keyval(copy, forget, nullptr), &one);
    world.Dup().Free();

    world.Set_errhandler(MPI::Comm::Create_errhandler(handle));
    world.Bcast(&one, 1, MPI::INT, size);
    world.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    try {
        world.Send(&one, 1, MPI::INT, size, 0);
#if !OMPI_HAVE_CXX_EXCEPTION_SUPPORT
        thrown = MPI::mpi_errno;
#endif
    } catch (const MPI::Exception &error) {
        thrown = error.Get_error_class();
    }
    MPI::Finalize();
    if (sum != size || copied != 1 || handled != MPI::ERR_ROOT || thrown != MPI::ERR_RANK) return 1;
    if (rank == 0) std::puts("ok");
}
