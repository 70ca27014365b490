/* Two ranks whose queue statistics can be worked out on paper. Sleeps fix the order of events.
 *
 *   at rank 0                    searches    which holds   length  outcome
 *   receive tag 1                unexpected  -             0       posted
 *   receive tag 2                unexpected  -             0       posted
 *   receive tag 3                unexpected  -             0       posted
 *   receive tag 4                unexpected  -             0       posted
 *   message tag 4, long          posted      1 2 3 4       4       expected
 *   message tag 1                posted      1 2 3         1       expected
 *   message tag 7, 100 bytes     posted      2 3           2       unexpected: 100 bytes held
 *   message tag 8, long          posted      2 3           2       unexpected: its data stays put
 *   message tag 9, 30 bytes      posted      2 3           2       unexpected: 130 bytes held
 *   message tag 3                posted      2 3           2       expected
 *   message tag 2                posted      2             1       expected
 *   receive tag 9                unexpected  7 8 9         3       100 bytes held
 *   receive tag 8                unexpected  7 8           2
 *   receive any tag              unexpected  7             1       none held
 *
 * Posted: 7 searches of 14 entries in all, the longest 4; at most 4 entries.
 * Unexpected: 7 searches of 6 entries in all, the longest 3; at most 3 entries and 130 bytes.
 * Rank 1 sends the five short messages by write-combining and the two long ones by DMA.
 */
#include <mpi.h>
#include <unistd.h>

enum { LONG = 20000 };

static char buffers[5][LONG];

static void receive_all(void)
{
    MPI_Request requests[4];
    for (int tag = 1; tag <= 4; tag++)
        MPI_Irecv(buffers[tag], LONG, MPI_CHAR, 1, tag, MPI_COMM_WORLD, &requests[tag - 1]);
    for (int i = 0; i < 4; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    const int late_tags[] = {9, 8, MPI_ANY_TAG};
    for (int i = 0; i < 3; i++)
        MPI_Recv(buffers[0], LONG, MPI_CHAR, 1, late_tags[i], MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void send_all(void)
{
    const int tags[] = {4, 1, 7, 8, 9, 3, 2};
    const int bytes[] = {LONG, 8, 100, LONG, 30, 8, 8};
    MPI_Request requests[7];
    usleep(20);
    for (int i = 0; i < 7; i++)
        MPI_Isend(buffers[0], bytes[i], MPI_CHAR, 0, tags[i], MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < 7; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        receive_all();
    else
        send_all();
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return sum != 1;
}
