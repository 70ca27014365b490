/* Split-C: a matrix with a row on each node is transposed by puts, and back again by gets.
 *
 *     matchwire cc -o split_c examples/c/split_c.c
 *     matchwire run -n 4 ./split_c
 */
#include "example.h"
#include <matchwire_split_c.h>

int main(void)
{
    int rank, size;
    matchwire_split_c *space;
    void *segment;
    TRY(matchwire_attach(&rank, &size));
    TRY(matchwire_split_c_open(0, 2 * size * sizeof(int), &space, &segment));
    int *column = segment, *row = column + size;

    for (int node = 0; node < size; node++) {
        int element = rank * size + node;
        matchwire_global to = {node, rank * sizeof(int)};
        TRY(matchwire_split_c_put(space, to, &element, sizeof element));
    }
    TRY(matchwire_split_c_barrier(space));

    for (int node = 0; node < size; node++) {
        matchwire_global from = {node, rank * sizeof(int)};
        TRY(matchwire_split_c_get(space, from, &row[node], sizeof(int)));
    }
    /* The gets are on their way meanwhile. */
    for (int node = 0; node < size; node++)
        EXPECT(column[node] == node * size + rank);
    TRY(matchwire_split_c_sync(space));
    for (int node = 0; node < size; node++)
        EXPECT(row[node] == rank * size + node);

    TRY(matchwire_split_c_barrier(space));
    TRY(matchwire_split_c_close(space));
    TRY(matchwire_detach());
    if (rank == 0)
        puts("ok");
    return 0;
}
