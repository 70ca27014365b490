/* Derived datatypes: their bounds and contents, packing, and messages of them. */

#include "check.h"
#include <stddef.h>

enum { SIDE = 6, CELLS = SIDE * SIDE };

static void check_bounds(MPI_Datatype type, int bytes, MPI_Aint lb, MPI_Aint extent) {
    int found;
    MPI_Aint found_lb, found_extent;
    MPI_Type_size(type, &found);
    MPI_Type_get_extent(type, &found_lb, &found_extent);
    CHECK(found == bytes && found_lb == lb && found_extent == extent);
}

/* One element picks these cells of an array of ints, in this order. Frees the type. */
static void check_picks(MPI_Datatype type, int count, const int *expected) {
    int cells[CELLS], picked[CELLS], back[CELLS] = {0}, position = 0, changed = 0;
    for (int i = 0; i < CELLS; i++) cells[i] = i + 1;
    MPI_Type_commit(&type);
    MPI_Pack(cells, 1, type, picked, sizeof picked, &position, WORLD);
    CHECK(position == count * (int)sizeof(int));
    for (int i = 0; i < count; i++) CHECK(picked[i] == expected[i] + 1);

    MPI_Request request;
    MPI_Irecv(back, 1, type, (rank + size - 1) % size, 0, WORLD, &request);
    MPI_Type_free(&type); /* The request keeps it. */
    MPI_Send(picked, count, MPI_INT, (rank + 1) % size, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < CELLS; i++) changed += back[i] != 0, CHECK(!back[i] || back[i] == i + 1);
    CHECK(changed == count && type == MPI_DATATYPE_NULL);
}

#define PICKS(type, ...) check_picks(type, LENGTH(((int[]){__VA_ARGS__})), (int[]){__VA_ARGS__})

static void constructors(void) {
    MPI_Datatype type, inner;
    MPI_Type_vector(3, 2, 5, MPI_INT, &type);
    check_bounds(type, 24, 0, 48);
    PICKS(type, 0, 1, 5, 6, 10, 11);
    MPI_Type_indexed(3, (int[]){1, 0, 2}, (int[]){9, 30, 2}, MPI_INT, &type);
    check_bounds(type, 12, 8, 32);
    PICKS(type, 9, 2, 3);

    MPI_Type_create_hvector(3, 1, -8, MPI_INT, &inner);
    check_bounds(inner, 12, -16, 20);
    MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){16, 80}, inner, &type);
    MPI_Type_free(&inner);
    PICKS(type, 4, 2, 0, 20, 18, 16);

    MPI_Type_vector(2, 1, SIDE, MPI_INT, &type);
    MPI_Type_create_resized(type, 0, sizeof(int), &inner);
    MPI_Type_free(&type);
    MPI_Type_contiguous(3, inner, &type);
    MPI_Type_free(&inner);
    PICKS(type, 0, 6, 1, 7, 2, 8);

    int sides[] = {SIDE, SIDE}, part[] = {2, 3}, corner[] = {1, 2};
    MPI_Type_create_subarray(2, sides, part, corner, MPI_ORDER_C, MPI_INT, &type);
    check_bounds(type, 24, 0, CELLS * sizeof(int));
    PICKS(type, 8, 9, 10, 14, 15, 16);
    MPI_Type_create_subarray(2, sides, part, corner, MPI_ORDER_FORTRAN, MPI_INT, &type);
    PICKS(type, 13, 14, 19, 20, 25, 26);
    int ways[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}, grid[] = {3, 2};
    int blocks[] = {MPI_DISTRIBUTE_DFLT_DARG, 2};
    MPI_Type_create_darray(6, 2, 2, sides, ways, blocks, grid, MPI_ORDER_C, MPI_INT, &type);
    PICKS(type, 12, 13, 16, 17, 18, 19, 22, 23);
}

typedef struct {
    double weight;
    char mark;
} Item;

static MPI_Datatype item_type(void) {
    MPI_Datatype type, members[] = {MPI_DOUBLE, MPI_CHAR};
    MPI_Aint offsets[] = {offsetof(Item, weight), offsetof(Item, mark)};
    MPI_Type_create_struct(2, (int[]){1, 1}, offsets, members, &type);
    MPI_Type_commit(&type);
    check_bounds(type, 9, 0, sizeof(Item));
    return type;
}

static void a_short_message_fills_part_of_an_element(MPI_Datatype item) {
    char packed[17] = {0};
    Item items[2] = {{1, 'a'}, {1, 'b'}};
    MPI_Status status;
    int elements;
    MPI_Sendrecv(packed, 17, MPI_PACKED, rank, 0, items, 2, item, rank, 0, WORLD, &status);
    MPI_Get_elements(&status, item, &elements);
    CHECK(elements == 3 && count_of(&status, item) == MPI_UNDEFINED);
    CHECK(items[1].weight == 0 && items[1].mark == 'b');
}

static void contents_outlive_their_handles(MPI_Datatype item) {
    MPI_Datatype copy, outer, found;
    int integers[3], counts[3], combiner;
    MPI_Type_dup(item, &copy);
    MPI_Type_vector(4, 2, 3, copy, &outer);
    MPI_Type_free(&copy);
    MPI_Type_get_envelope(outer, &counts[0], &counts[1], &counts[2], &combiner);
    CHECK(combiner == MPI_COMBINER_VECTOR && counts[0] == 3 && counts[1] == 0 && counts[2] == 1);
    MPI_Type_get_contents(outer, 3, 0, 1, integers, NULL, &found);
    MPI_Type_free(&outer);
    CHECK(integers[0] == 4 && integers[1] == 2 && integers[2] == 3);
    check_bounds(found, 9, 0, sizeof(Item));
    MPI_Type_free(&found);
}

static void addresses_go_with_bottom(void) {
    int here = rank, there = -rank;
    MPI_Aint addresses[2];
    MPI_Datatype both;
    MPI_Get_address(&here, &addresses[0]);
    MPI_Get_address(&there, &addresses[1]);
    MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT, &both);
    MPI_Type_commit(&both);
    MPI_Bcast(MPI_BOTTOM, 1, both, size - 1, WORLD);
    CHECK(here == size - 1 && there == 1 - size);
    MPI_Type_free(&both);
}

/* Every rank must choose the same algorithm, though only some have gaps. */
static void layouts_may_differ_between_ranks(int count) {
    int *cells = calloc(2 * count, sizeof(int)), step = 1 + rank % 2;
    MPI_Datatype spaced;
    MPI_Request request;
    MPI_Type_vector(count, 1, step, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    for (int i = 0; rank == 1 % size && i < count; i++) cells[i * step] = i;
    MPI_Ibcast(cells, 1, spaced, 1 % size, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++) CHECK(cells[i * step] == i && (step == 1 || !cells[2 * i + 1]));
    MPI_Type_free(&spaced);
    free(cells);
}

static void heavier(void *in, void *inout, int *count, MPI_Datatype *type) {
    check_bounds(*type, 9, 0, sizeof(Item));
    for (int i = 0; i < *count; i++)
        if (((Item *)in)[i].weight > ((Item *)inout)[i].weight) ((Item *)inout)[i] = ((Item *)in)[i];
}

static void user_operations_see_the_layout(MPI_Datatype item) {
    Item items[2] = {{rank, 'a' + rank}, {-rank, 'A' + rank}};
    MPI_Op op;
    MPI_Op_create(heavier, 1, &op);
    MPI_Allreduce(MPI_IN_PLACE, items, 2, item, op, WORLD);
    CHECK(items[0].mark == 'a' + size - 1 && items[1].mark == 'A');
    MPI_Op_free(&op);
}

static void external32_is_big_endian(MPI_Datatype item) {
    unsigned char bytes[32];
    Item one = {-2.0, 'x'}, back = {0};
    long number = -258, number_back = 0;
    MPI_Aint position = 0;
    MPI_Pack_external("external32", &one, 1, item, bytes, sizeof bytes, &position);
    MPI_Pack_external("external32", &number, 1, MPI_LONG, bytes, sizeof bytes, &position);
    CHECK(position == 13 && !memcmp(bytes, "\xc0\0\0\0\0\0\0\0x\xff\xff\xfe\xfe", 13));
    position = 0;
    MPI_Unpack_external("external32", bytes, 13, &position, &back, 1, item);
    MPI_Unpack_external("external32", bytes, 13, &position, &number_back, 1, MPI_LONG);
    CHECK(back.weight == one.weight && back.mark == 'x' && number_back == number);
}

static void mistakes_are_refused(void) {
    MPI_Datatype type, predefined = MPI_INT;
    int cells[2] = {0}, position = 0;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Type_contiguous(2, MPI_INT, &type);
    CHECK(MPI_Send(cells, 1, type, rank, 0, WORLD) == MPI_ERR_TYPE);
    CHECK(MPI_Type_free(&predefined) == MPI_ERR_TYPE);
    CHECK(MPI_Type_vector(-1, 1, 1, type, &predefined) == MPI_ERR_COUNT);
    CHECK(MPI_Type_create_hvector(1 << 30, 1, 1L << 60, type, &predefined) == MPI_ERR_COUNT);
    CHECK(MPI_Pack(cells, 2, MPI_INT, &predefined, 4, &position, WORLD) == MPI_ERR_TRUNCATE);
    MPI_Type_free(&type);
}

static void members_with_bounds_of_their_own(void) {
    MPI_Datatype spaced, nothing, whole;
    MPI_Type_create_resized(MPI_INT, 0, 8, &spaced);
    MPI_Type_contiguous(0, MPI_INT, &nothing);
    int ones[] = {1, 1};
    MPI_Type_create_struct(2, ones, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){spaced, MPI_DOUBLE}, &whole);
    if (OUR_POLICY) check_bounds(whole, 12, 0, 8);
    MPI_Type_create_struct(2, ones, (MPI_Aint[]){0, 16}, (MPI_Datatype[]){MPI_INT, nothing}, &whole);
    check_bounds(whole, 4, 0, 16);
}

int main(void) {
    start();
    members_with_bounds_of_their_own();
    MPI_Datatype item = item_type();
    constructors();
    a_short_message_fills_part_of_an_element(item);
    contents_outlive_their_handles(item);
    addresses_go_with_bottom();
    layouts_may_differ_between_ranks(3);
    layouts_may_differ_between_ranks(4000);
    user_operations_see_the_layout(item);
    if (!OLD_MPICH) external32_is_big_endian(item);
    if (OUR_POLICY) mistakes_are_refused();
    MPI_Type_free(&item);
    return finish();
}
