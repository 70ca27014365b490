/* Node 0 reads and writes a namespace in node 1's memory. COUNT is the timed reads of 4 KiB.
 *
 *     matchwire handler-cc -o storage_target.elf examples/handlers/storage_target.handler.c
 *     matchwire cc -O2 -o storage_target examples/handlers/storage_target.c
 *     matchwire run -n 2 --preset dpu --set host.compute=none ./storage_target card
 */
#include "storage_host.h"

enum { BLOCKS = 8192, BYTES = BLOCKS * BLOCK_BYTES, PAGE = 4096, IN_FLIGHT = 32 };

/* What the namespace should hold. */
static uint32_t expected[BYTES / 4];

static bool holds(const uint8_t *data, uint32_t block, uint32_t bytes)
{
    return !memcmp(data, &expected[block * BLOCK_BYTES / 4], bytes);
}

static uint32_t status_of(nvme_command command)
{
    submit(&command, DEPTH - 1, !on_card);
    nvme_response response = await_response();
    EXPECT(response.id == command.id);
    return response.status >> 1 & ~DO_NOT_RETRY;
}

static void write_and_read_back(uint8_t *data, uint32_t block, uint32_t bytes)
{
    for (uint32_t i = 0; i < bytes; i++)
        data[i] = (uint8_t)(i * 7 + i / 251 + block);
    memcpy(&expected[block * BLOCK_BYTES / 4], data, bytes);
    EXPECT(status_of(command_for(NVME_WRITE, 0xbeef, block, bytes, 0)) == SUCCESS);
    memset(data, 0, bytes);
    EXPECT(status_of(command_for(NVME_READ, 0xcafe, block, bytes, 0)) == SUCCESS);
    EXPECT(holds(data, block, bytes));
}

static void send_bad_commands(void)
{
    const nvme_command good = command_for(NVME_WRITE, 77, 0, PAGE, 0);
    nvme_command bad;
#define REFUSED(change, status) (bad = good, bad.change, EXPECT(status_of(bad) == status))
    REFUSED(opcode = 0x7e, INVALID_OPCODE);
    REFUSED(flags = 0, INVALID_FIELD);
    REFUSED(namespace_id = 2, INVALID_NAMESPACE);
    REFUSED(descriptor ^= 0x60ull << 56, INVALID_SGL_TYPE);
    REFUSED(more_blocks = 3, INVALID_SGL_LENGTH);
    REFUSED(more_blocks = 0xffff, INVALID_FIELD);
    REFUSED(first_block = BLOCKS - 7, LBA_OUT_OF_RANGE);
    REFUSED(first_block = 1ull << 32, LBA_OUT_OF_RANGE);
    REFUSED(descriptor ^= 1 << 24, DATA_TRANSFER_ERROR);
    REFUSED(address = BYTES, DATA_TRANSFER_ERROR);
}

static void read_at_random(const uint8_t *data, uint32_t reads)
{
    uint32_t blocks[IN_FLIGHT], random = 1;
    double start = now_ns();
    for (uint32_t sent = 0, done = 0; done < reads;) {
        uint16_t id = (uint16_t)sent;
        if (sent >= IN_FLIGHT || sent == reads) {
            nvme_response response = await_response();
            id = response.id, done++;
            EXPECT(!response.status && id < IN_FLIGHT && holds(data + id * PAGE, blocks[id], PAGE));
        }
        if (sent < reads) {
            random = random * 1664525 + 1013904223;
            blocks[id] = (random >> 12) % (BYTES / PAGE) * (PAGE / BLOCK_BYTES);
            nvme_command command = command_for(NVME_READ, id, blocks[id], PAGE, id * PAGE);
            submit(&command, id, !on_card);
            sent++;
        }
    }
    figure("reads_per_s", reads * 1e9 / (now_ns() - start));
}

static uint32_t move_data(const nvme_command *command, matchwire_peer peer, uint8_t *segment)
{
    uint8_t *blocks = segment + command->first_block * BLOCK_BYTES;
    matchwire_place data = {.peer = peer, .slot = slot_of(command), .key = key_of(command)};
    matchwire_ticket *ticket;
    data.offset = command->address;
    if (command->opcode == NVME_READ) {
        TRY(matchwire_write(endpoint, &data, blocks, bytes_of(command), NULL));
        return SUCCESS;
    }
    TRY(matchwire_read(endpoint, &data, blocks, bytes_of(command), &ticket));
    return matchwire_wait(endpoint, ticket, NULL) ? DATA_TRANSFER_ERROR : SUCCESS;
}

/* Until a message comes. Gives the time for a read of 4 KiB. */
static double serve_on_host(uint8_t *segment)
{
    double busy = 0, reads = 0;
    for (matchwire_arrival arrival; (arrival = receive(QUEUE)).kind == MATCHWIRE_WRITTEN;) {
        double start = now_ns();
        nvme_command command;
        memcpy(&command, segment + BYTES + arrival.offset, sizeof command);
        bool is_whole = arrival.bytes == sizeof command;
        uint32_t status = is_whole ? validate(&command, BLOCKS) : INVALID_FIELD;
        if (status == SUCCESS && command.opcode != NVME_FLUSH)
            status = move_data(&command, arrival.from, segment);
        nvme_response response = response_to(command.id, status);
        TRY(matchwire_enqueue(endpoint, arrival.from, QUEUE, 0, &response, sizeof response, NULL));
        if (command.opcode == NVME_READ && bytes_of(&command) == PAGE)
            busy += now_ns() - start, reads++;
    }
    return busy / reads;
}

int main(int argc, char **argv)
{
    const size_t ring = DEPTH * sizeof(nvme_command);
    uint32_t reads = begin(argc, argv, 2, 1000);
    uint8_t *segment = open_endpoint(BYTES + 2 * ring, 2);
    for (uint32_t i = 0; i < BYTES / 4; i++)
        expected[i] = i * 2654435761u;
    TRY(matchwire_open_queue(endpoint, QUEUE, DEPTH, 0));
    if (rank == TARGET)
        memcpy(segment, expected, BYTES);
    if (rank == INITIATOR)
        TRY(matchwire_expose(endpoint, 0, 0, BYTES, KEY, MATCHWIRE_READABLE | MATCHWIRE_WRITABLE));
    else if (on_card)
        serve_on_card(BLOCKS);
    else
        TRY(matchwire_expose(endpoint, 0, BYTES, ring, KEY, MATCHWIRE_WRITABLE));
    TRY(matchwire_barrier());

    if (rank == INITIATOR) {
        write_and_read_back(segment, BLOCKS - 1, BLOCK_BYTES);
        write_and_read_back(segment, 3, 13 * BLOCK_BYTES);
        write_and_read_back(segment, 1000, MOST_BYTES);
        EXPECT(status_of(command_for(NVME_FLUSH, 1, 0, 0, 0)) == SUCCESS);
        send_bad_commands();
        EXPECT(status_of(command_for(NVME_READ, 2, 0, MOST_BYTES, 0)) == SUCCESS);
        EXPECT(holds(segment, 0, MOST_BYTES));
        read_at_random(segment, reads);
        TRY(matchwire_enqueue(endpoint, node(TARGET), QUEUE, 0, NULL, 0, NULL));
    } else {
        figure("host_ns", on_card ? 0 : serve_on_host(segment));
    }
    return end();
}
