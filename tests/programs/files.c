/* MPI-IO in the folder that the argument names. What is in a file is checked without MPI. */

#include "check.h"
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>

#define OK(call) CHECK((call) == MPI_SUCCESS)
#define IGNORE MPI_STATUS_IGNORE

enum { ROWS = 24, WIDTH = 5, CELLS = ROWS * WIDTH, NEW = MPI_MODE_CREATE | MPI_MODE_RDWR };

static MPI_File opened(const char *name, int amode, const char *key, const char *value) {
    MPI_Info info;
    MPI_File file;
    MPI_Info_create(&info);
    /* So that even a small file has several aggregators. */
    MPI_Info_set(info, "cb_block_size", "52");
    if (key) MPI_Info_set(info, key, value);
    OK(MPI_File_open(WORLD, name, amode, info, &file));
    MPI_Info_free(&info);
    return file;
}

static MPI_File temporary(const char *name) {
    return opened(name, NEW | MPI_MODE_DELETE_ON_CLOSE, NULL, NULL);
}

static void settle(MPI_File file) {
    OK(MPI_File_sync(file));
    MPI_Barrier(WORLD);
    OK(MPI_File_sync(file));
}

static long load(const char *name, void *into, long most) {
    int descriptor = open(name, O_RDONLY);
    long bytes = read(descriptor, into, most);
    close(descriptor);
    return bytes;
}

static void view(MPI_File file, MPI_Offset start, MPI_Datatype etype, MPI_Datatype filetype,
                 const char *datarep) {
    MPI_Type_commit(&filetype);
    OK(MPI_File_set_view(file, start, etype, filetype, datarep, MPI_INFO_NULL));
    MPI_Type_free(&filetype);
}

/* Each rank has WIDTH columns of a matrix of ints, after a header of one. */
static void view_columns(MPI_File file) {
    MPI_Datatype columns;
    MPI_Type_create_subarray(2, (int[]){ROWS, size * WIDTH}, (int[]){ROWS, WIDTH},
                             (int[]){0, rank * WIDTH}, MPI_ORDER_C, MPI_INT, &columns);
    view(file, sizeof(int), MPI_INT, columns, "native");
}

/* Each way moves a sixth of the cells, from a buffer with gaps. */
static void move_in_every_way(MPI_File file, int writes, int cells[][2]) {
    enum { PART = CELLS / 6 };
    MPI_Datatype spaced;
    MPI_Request requests[3];
    MPI_Status statuses[6];
    MPI_Type_vector(PART, 1, 2, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    OK(MPI_File_seek(file, 0, MPI_SEEK_SET));
#define EITHER(read, write, ...) OK(writes ? write(file, __VA_ARGS__) : read(file, __VA_ARGS__))
    EITHER(MPI_File_read, MPI_File_write, cells, 1, spaced, &statuses[3]);
    EITHER(MPI_File_iread_all, MPI_File_iwrite_all, cells + PART, 1, spaced, &requests[0]);
    EITHER(MPI_File_iread_at_all, MPI_File_iwrite_at_all, 5 * PART, cells + 5 * PART, 1, spaced,
           &requests[1]);
    EITHER(MPI_File_iread, MPI_File_iwrite, cells + 2 * PART, 1, spaced, &requests[2]);
    for (int i = 0, done; i < 3; i += done) OK(MPI_Test(&requests[i], &done, &statuses[i]));
    EITHER(MPI_File_read_all_begin, MPI_File_write_all_begin, cells + 3 * PART, 1, spaced);
    EITHER(MPI_File_read_all_end, MPI_File_write_all_end, cells + 3 * PART, &statuses[4]);
    EITHER(MPI_File_read_at_all, MPI_File_write_at_all, 4 * PART, cells + 4 * PART, 1, spaced,
           &statuses[5]);
    for (int i = OUR_POLICY ? 0 : 3; i < 6; i++) CHECK(count_of(&statuses[i], MPI_INT) == PART);
    MPI_Type_free(&spaced);
}

static void matrix(const char *key, const char *value) {
    MPI_File file = opened("ufs:matrix", NEW | MPI_MODE_DELETE_ON_CLOSE, key, value);
    int cells[CELLS][2], back[CELLS][2], *whole = calloc(2 + size * CELLS, sizeof(int));
    for (int i = 0; i < CELLS; i++) {
        cells[i][0] = 1 + (i / WIDTH * size + rank) * WIDTH + i % WIDTH;
        cells[i][1] = back[i][0] = back[i][1] = -1;
    }
    view_columns(file);
    move_in_every_way(file, 1, cells);
    settle(file);
    long bytes = (1 + size * CELLS) * sizeof(int);
    CHECK(load("matrix", whole, bytes + 1) == bytes);
    for (int i = 0; i <= size * CELLS; i++) CHECK(whole[i] == i);
    move_in_every_way(file, 0, back);
    CHECK(memcmp(cells, back, sizeof cells) == 0);

    MPI_Offset offset;
    MPI_File_get_position(file, &offset);
    CHECK(offset == CELLS / 6 * 4);
    MPI_File_get_byte_offset(file, WIDTH + 1, &offset);
    CHECK(offset == cells[WIDTH + 1][0] * (int)sizeof(int));
    OK(MPI_File_seek(file, -2, MPI_SEEK_END));
    MPI_File_get_position(file, &offset);
    CHECK(offset == CELLS - 2);
    if (OUR_POLICY) {
        int last[4] = {0, 0, -1, -1};
        MPI_Status status;
        OK(MPI_File_read_all(file, last, 4, MPI_INT, &status));
        CHECK(count_of(&status, MPI_INT) == 2 && last[1] == cells[CELLS - 1][0] && last[2] == -1);
    }
    OK(MPI_File_close(&file));
    MPI_Barrier(WORLD);
    CHECK(file == MPI_FILE_NULL && access("matrix", F_OK) != 0);
    free(whole);
}

static void properties(void) {
    MPI_File file = opened("kept", NEW | MPI_MODE_EXCL, NULL, NULL);
    MPI_Offset bytes, start;
    MPI_Datatype etype, filetype;
    char datarep[MPI_MAX_DATAREP_STRING];
    int amode, cells;
    OK(MPI_File_preallocate(file, 100));
    OK(MPI_File_set_size(file, 30));
    OK(MPI_File_preallocate(file, 10));
    MPI_File_get_size(MPI_File_f2c(MPI_File_c2f(file)), &bytes);
    MPI_File_get_amode(file, &amode);
    CHECK(bytes == 30 && amode == (NEW | MPI_MODE_EXCL));
    view_columns(file);
    MPI_File_get_view(file, &start, &etype, &filetype, datarep);
    MPI_Type_size(filetype, &cells);
    CHECK(start == 4 && etype == MPI_INT && cells == 4 * CELLS && !strcmp(datarep, "native"));
    MPI_Type_free(&filetype);
    OK(MPI_File_close(&file));

    file = opened("kept", MPI_MODE_WRONLY | MPI_MODE_APPEND, NULL, NULL);
    MPI_File_get_position(file, &bytes);
    MPI_File_get_position_shared(file, &start);
    CHECK(bytes == 30 && start == 30);
    OK(MPI_File_close(&file));
    MPI_Barrier(WORLD);
    if (rank == 0) OK(MPI_File_delete("kept", MPI_INFO_NULL));
}

/* Records go in no order, but each has a place of its own. Then come runs in the ranks' order. */
static void shared_pointer(void) {
    enum { RECORDS = 6 };
    MPI_File file = temporary("log");
    MPI_Request request;
    MPI_Offset offset;
    int total = size * RECORDS, ordered = size * (size - 1) / 2, own[64], back[64];
    int *all = calloc(total + ordered, sizeof(int)), *seen = calloc(total, sizeof(int));
    OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    for (int record = rank * RECORDS; record < (rank + 1) * RECORDS; record += 2) {
        int next = record + 1;
        OK(MPI_File_iwrite_shared(file, &next, 1, MPI_INT, &request));
        OK(MPI_File_write_shared(file, &record, 1, MPI_INT, IGNORE));
        MPI_Wait(&request, IGNORE);
    }
    if (!OUR_POLICY) MPI_Barrier(WORLD);
    for (int i = 0; i < rank; i++) own[i] = rank;
    OK(MPI_File_write_ordered(file, own, rank, MPI_INT, IGNORE));
    settle(file);
    MPI_File_get_position_shared(file, &offset);
    CHECK(offset == total + ordered && load("log", all, 4 * offset) == 4 * offset);
    for (int i = 0; i < total; i++) CHECK(all[i] < total && !seen[all[i]]++);
    CHECK(ordered == 0 || (all[total] == 1 && all[total + ordered - 1] == size - 1));
    MPI_Barrier(WORLD);
    OK(MPI_File_seek_shared(file, -ordered, MPI_SEEK_CUR));
    OK(MPI_File_read_ordered_begin(file, back, rank, MPI_INT));
    OK(MPI_File_read_ordered_end(file, back, IGNORE));
    CHECK(memcmp(own, back, rank * sizeof(int)) == 0);
    OK(MPI_File_close(&file));
    free(all), free(seen);
}

/* Every rank writes the same scattered bytes, and no read may find two ranks' data. */
static void atomic_mode(void) {
    enum { PIECES = 50 };
    MPI_File file = temporary("contested");
    MPI_Datatype scattered;
    char own[PIECES], found[PIECES];
    MPI_Type_vector(PIECES, 1, 3, MPI_CHAR, &scattered);
    view(file, 0, MPI_CHAR, scattered, "native");
    OK(MPI_File_set_atomicity(file, 1));
    memset(own, 1 + rank, PIECES);
    for (int round = 0; round < 3; round++) {
        OK((round ? MPI_File_write_at : MPI_File_write_at_all)(file, 0, own, PIECES, MPI_CHAR, IGNORE));
        OK(MPI_File_read_at(file, 0, found, PIECES, MPI_CHAR, IGNORE));
        CHECK(found[0] != 0 && memcmp(found, found + 1, PIECES - 1) == 0);
    }
    OK(MPI_File_close(&file));
}

/* A long has 4 bytes there, and the filetype's stride shrinks with it. */
static void external32(void) {
    MPI_File file = temporary("portable");
    MPI_Datatype every, whole;
    MPI_Aint extent;
    MPI_Status status;
    long own[2] = {-2 - rank, 0x01020304}, back[3] = {0, 0, 7};
    unsigned char bytes[8 * 64];
    MPI_Type_vector(2, 1, size, MPI_LONG, &every);
    MPI_Type_create_resized(every, 0, 8 * size, &whole);
    view(file, 4 * rank, MPI_LONG, whole, "external32");
    MPI_File_get_type_extent(file, every, &extent);
    CHECK(extent == 4 * (size + 1));
    OK(MPI_File_write_all(file, own, 2, MPI_LONG, IGNORE));
    settle(file);
    CHECK(load("portable", bytes, sizeof bytes) == 8 * size);
    CHECK(!memcmp(bytes, "\xff\xff\xff\xfe", 4) && !memcmp(bytes + 4 * size, "\1\2\3\4", 4));
    OK(MPI_File_read_at(file, 0, back, 3, MPI_LONG, &status));
    CHECK(count_of(&status, MPI_LONG) == 2 && !memcmp(own, back, sizeof own) && back[2] == 7);
    MPI_Type_free(&every);
    OK(MPI_File_close(&file));
}

/* A representation that keeps each int as one byte, plus what the extra state points to. */
static int narrow(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset at, void *bias) {
    for (int i = 0; i < count; i++) ((char *)stored)[i] = ((int *)memory)[at + i] + *(int *)bias;
    return type == MPI_INT && ((int *)memory)[at] >= 0 ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static int widen(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset at, void *bias) {
    for (int i = 0; i < count; i++) ((int *)memory)[at + i] = ((char *)stored)[i] - *(int *)bias;
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static int one_byte(MPI_Datatype type, MPI_Aint *extent, void *bias) {
    *extent = 1;
    return type == MPI_INT && bias ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static void own_representation(void) {
    static int bias = 'a';
    MPI_File file = temporary("letters");
    MPI_Request request;
    int own[2] = {2 * rank, 2 * rank + 1}, back[2];
    char text[128];
    OK(MPI_Register_datarep("letters", widen, narrow, one_byte, &bias));
    CHECK(class_of(MPI_Register_datarep("letters", NULL, NULL, one_byte, NULL)) == MPI_ERR_DUP_DATAREP);
    OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "letters", MPI_INFO_NULL));
    OK(MPI_File_write_ordered(file, own, 2, MPI_INT, IGNORE));
    settle(file);
    CHECK(load("letters", text, sizeof text) == 2 * size && text[0] == 'a' && text[1] == 'b');
    OK(MPI_File_iread_at_all(file, 2 * rank, back, 2, MPI_INT, &request));
    MPI_Wait(&request, IGNORE);
    CHECK(memcmp(own, back, sizeof own) == 0);
    own[0] = rank == 0 ? -1 : 0;
    CHECK(class_of(MPI_File_write_at_all(file, 0, own, 1, MPI_INT, IGNORE)) == MPI_ERR_CONVERSION);
    OK(MPI_File_close(&file));
}

/* An access costs what it moves, however large its view is and however far apart the ranks are. */
static void vast_view(void) {
    MPI_File file = temporary("sparse");
    MPI_Datatype plane, volume;
    int own[3] = {rank, 1, 2}, back[3];
    MPI_Type_vector(1 << 20, 1, 2, MPI_INT, &plane);
    MPI_Type_vector(1 << 20, 1, 2, plane, &volume);
    view(file, 0, MPI_INT, volume, "native");
    MPI_Offset offset = ((MPI_Offset)rank + 1) << 28;
    OK(MPI_File_write_at_all(file, offset - 1, own, 3, MPI_INT, IGNORE));
    OK(MPI_File_read_at(file, offset - 1, back, 3, MPI_INT, IGNORE));
    CHECK(memcmp(own, back, sizeof own) == 0);
    MPI_Type_free(&plane);
    OK(MPI_File_close(&file));
}

/* A view for reading may show a byte twice. */
static void overlapping_view(void) {
    MPI_File file = opened("twice", NEW, NULL, NULL);
    MPI_Datatype twice;
    char back[6];
    OK(MPI_File_write_at_all(file, 0, "abcd", rank == 0 ? 4 : 0, MPI_CHAR, IGNORE));
    OK(MPI_File_close(&file));
    file = opened("twice", MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE, NULL, NULL);
    MPI_Type_vector(2, 3, rank == 0 ? 1 : 3, MPI_CHAR, &twice);
    view(file, 0, MPI_CHAR, twice, "native");
    MPI_Status status;
    OK(MPI_File_read_all(file, back, 6, MPI_CHAR, &status));
    CHECK(count_of(&status, MPI_CHAR) == (rank == 0 ? 6 : 4));
    CHECK(rank == 0 ? !memcmp(back, "abcbcd", 6) : !memcmp(back, "abcd", 4));
    OK(MPI_File_close(&file));
}

/* The first rank aggregates while it is blocked in a probe for what comes only afterwards. */
static void progress_in_a_probe(void) {
    MPI_File file = temporary("awaited");
    MPI_Request request;
    OK(MPI_File_iwrite_at_all(file, 4 * rank, &rank, 1, MPI_INT, &request));
    if (rank == 0) MPI_Probe(1, 0, WORLD, IGNORE);
    OK(MPI_Wait(&request, IGNORE));
    if (rank == 1) MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    if (rank == 0) MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, IGNORE);
    OK(MPI_File_close(&file));
}

static MPI_File blamed;
static int raised;

static void handler(MPI_File *file, int *code, ...) { blamed = *file, raised = class_of(*code); }

#define FAILS(class, call) CHECK(class_of(call) == MPI_ERR_##class)

static void failures(void) {
    MPI_File file;
    MPI_Errhandler own;
    MPI_Request request;
    MPI_Info none = MPI_INFO_NULL;
    FAILS(NO_SUCH_FILE, MPI_File_open(WORLD, "missing", MPI_MODE_RDWR, none, &file));
    FAILS(NO_SUCH_FILE, MPI_File_open(WORLD, rank ? "/dev/null" : "a/b", NEW, none, &file));
    FAILS(NO_SUCH_FILE, MPI_File_delete("missing", none));
    FAILS(FILE_EXISTS, MPI_File_open(WORLD, "/dev/null", NEW | MPI_MODE_EXCL, none, &file));
    FAILS(BAD_FILE, MPI_File_open(WORLD, ".", MPI_MODE_RDONLY, none, &file));
    FAILS(AMODE, MPI_File_open(WORLD, "missing", MPI_MODE_CREATE, none, &file));
    if (size > 1) FAILS(NOT_SAME, MPI_File_open(WORLD, "missing", rank ? NEW : MPI_MODE_RDWR, none, &file));
    FAILS(ARG, MPI_File_open(WORLD, rank ? "/dev/null" : NULL, NEW, none, &file));
    CHECK(file == MPI_FILE_NULL);

    MPI_File_create_errhandler(handler, &own);
    MPI_File_set_errhandler(MPI_FILE_NULL, own);
    MPI_Errhandler_free(&own);
    FAILS(FILE, MPI_File_sync(MPI_FILE_NULL));
    CHECK(raised == MPI_ERR_FILE && blamed == MPI_FILE_NULL);

    /* Only the first rank touches the full device, and all learn of it. */
    file = opened("/dev/full", MPI_MODE_WRONLY, "cb_nodes", "1");
    FAILS(NO_SPACE, MPI_File_write_at_all(file, 4 * rank, &rank, 1, MPI_INT, IGNORE));
    CHECK(raised == MPI_ERR_NO_SPACE && blamed == file);
    OK(MPI_File_iwrite_all(file, &rank, 1, MPI_INT, &request));
    FAILS(NO_SPACE, MPI_Wait(&request, IGNORE));
    FAILS(NO_SPACE, MPI_File_write_shared(file, &rank, 1, MPI_INT, IGNORE));
    FAILS(COUNT, MPI_File_write_all(file, &rank, rank == size - 1 ? -1 : 1, MPI_INT, IGNORE));
    FAILS(ACCESS, MPI_File_read(file, &raised, 1, MPI_INT, IGNORE));
    FAILS(ARG, MPI_File_write_at(file, -1, &rank, 1, MPI_INT, IGNORE));
    FAILS(ARG, MPI_File_write_at(file, INT64_MAX, &rank, 1, MPI_INT, IGNORE));
    FAILS(ARG, MPI_File_seek(file, -1, MPI_SEEK_SET));
    FAILS(IO, MPI_File_write_all_end(file, &rank, IGNORE));
    OK(MPI_File_write_all_begin(file, &rank, 0, MPI_INT));
    if (rank > 0) OK(MPI_File_write_all_end(file, &rank, IGNORE));
    FAILS(IO, MPI_File_write_all(file, &rank, 0, MPI_INT, IGNORE));
    FAILS(IO, MPI_File_sync(file));
    if (rank == 0) OK(MPI_File_write_all_end(file, &rank, IGNORE));
    FAILS(UNSUPPORTED_DATAREP, MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "other", none));
    OK(MPI_File_close(&file));

    file = opened("/dev/null", MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL, NULL, NULL);
    FAILS(READ_ONLY, MPI_File_set_size(file, 1));
    FAILS(UNSUPPORTED_OPERATION, MPI_File_read(file, &raised, 1, MPI_INT, IGNORE));
    OK(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", none));
    OK(MPI_File_close(&file));
}

int main(int argc, char **argv) {
    start();
    CHECK(argc == 2 && chdir(argv[1]) == 0);
    matrix(NULL, NULL);
    matrix("cb_nodes", "2");
    matrix("collective_buffering", "false");
    properties();
    shared_pointer();
    atomic_mode();
    /* ROMIO cannot do these, or takes too long. */
    if (OUR_POLICY) {
        external32();
        own_representation();
        vast_view();
        overlapping_view();
        if (size > 1) progress_in_a_probe();
        failures();
    }
    return finish();
}
