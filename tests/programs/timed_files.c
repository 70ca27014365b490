/* Prints the microseconds that some ways of writing the file of the argument take. */

#include "check.h"

enum { BYTES = 1000000, PIECES = 10, PIECE = 1000 };

static double lap(void) {
    static double last;
    double now = MPI_Wtime(), span = now - last;
    last = now;
    return 1e6 * span;
}

int main(int argc, char **argv) {
    static char data[BYTES];
    MPI_File file;
    MPI_Request request;
    MPI_Datatype apart;
    start();
    CHECK(argc == 2);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_Type_vector(PIECES, PIECE, BYTES, MPI_CHAR, &apart);
    MPI_Type_commit(&apart);
    lap();
    MPI_File_write_at(file, rank * BYTES, data, BYTES, MPI_CHAR, MPI_STATUS_IGNORE);
    double blocking = lap();
    MPI_File_iwrite_at(file, rank * BYTES, data, BYTES, MPI_CHAR, &request);
    double starting = lap();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    double waiting = lap();
    MPI_File_set_view(file, rank * PIECE, MPI_CHAR, apart, "native", MPI_INFO_NULL);
    lap();
    MPI_File_write_at(file, 0, data, PIECES * PIECE, MPI_CHAR, MPI_STATUS_IGNORE);
    double alone = lap();
    MPI_File_write_at_all(file, 0, data, PIECES * PIECE, MPI_CHAR, MPI_STATUS_IGNORE);
    double together = lap();
    MPI_File_set_atomicity(file, 1);
    lap();
    MPI_File_write_at_all(file, 0, data, PIECE, MPI_CHAR, MPI_STATUS_IGNORE);
    double in_turn = lap();
    if (rank == 0) printf("%f %f %f %f %f %f\n", blocking, starting, waiting, alone, together, in_turn);
    MPI_File_close(&file);
    return MPI_Finalize();
}
