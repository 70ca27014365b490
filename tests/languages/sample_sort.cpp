// Sorts numbers across the ranks, and catches an exception for an error of MPI's.

#include <algorithm>
#include <iostream>
#include <mpi.h>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace {

constexpr int each = 200;

void check(int code) {
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    if (code == MPI_SUCCESS) return;
    MPI_Error_string(code, text, &length);
    throw std::runtime_error(text);
}

std::vector<int> starts_of(const std::vector<int> &counts) {
    std::vector<int> starts(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    return starts;
}

// Each rank ends up with the next `each` numbers.
bool sorts(int rank, int size) {
    std::vector<int> own(each), sorted(each), outgoing(size), incoming(size);
    for (int i = 0; i < each; i++) own[i] = (rank * each + i) * 7919 % (size * each);
    std::sort(own.begin(), own.end());
    for (int number : own) outgoing[number / each]++;
    check(MPI_Alltoall(outgoing.data(), 1, MPI_INT, incoming.data(), 1, MPI_INT, MPI_COMM_WORLD));
    check(MPI_Alltoallv(own.data(), outgoing.data(), starts_of(outgoing).data(), MPI_INT,
                        sorted.data(), incoming.data(), starts_of(incoming).data(), MPI_INT,
                        MPI_COMM_WORLD));
    std::sort(sorted.begin(), sorted.end());
    std::iota(own.begin(), own.end(), rank * each);
    return sorted == own;
}

bool refuses(int dest) {
    try {
        check(MPI_Send(nullptr, 0, MPI_INT, dest, 0, MPI_COMM_WORLD));
    } catch (const std::runtime_error &) {
        return true;
    }
    return false;
}

} // namespace

int main(int argc, char **argv) {
    int rank = 0, size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    bool is_right = sorts(rank, size) && refuses(size);
    MPI_Allreduce(MPI_IN_PLACE, &is_right, 1, MPI_CXX_BOOL, MPI_LAND, MPI_COMM_WORLD);
    if (rank == 0) std::cout << (is_right ? "ok\n" : "wrong\n");
    return MPI_Finalize();
}
