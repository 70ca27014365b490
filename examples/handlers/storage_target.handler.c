/* Serves a namespace that is the handler's region. The first argument is its size in blocks. */
#include "storage_target.h"
#include <matchwire_handler.h>

/* A get's tag is too short for a command's identifier, so it is the command's place. */
static uint32_t writing[DEPTH];

static void respond(uint16_t id, uint32_t status)
{
    nvme_response response = response_to(id, status);
    matchwire_answer(QUEUE, 0, &response, sizeof response);
}

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static void send_blocks(matchwire_place to, uint32_t from, uint32_t bytes)
{
    uint8_t *scratch = matchwire_scratch;
    for (uint32_t done = 0; done < bytes; done += MATCHWIRE_SCRATCH_BYTES) {
        uint32_t part = least(bytes - done, MATCHWIRE_SCRATCH_BYTES);
        for (uint32_t at = 0; at < part; at += MATCHWIRE_PACKET_BYTES)
            matchwire_read(scratch + at, from + done + at,
                           least(part - at, MATCHWIRE_PACKET_BYTES));
        matchwire_await_transfers();
        for (uint32_t at = 0; at < part; at += MATCHWIRE_PACKET_BYTES) {
            matchwire_put(to, 0, scratch + at, least(part - at, MATCHWIRE_PACKET_BYTES));
            to.offset += MATCHWIRE_PACKET_BYTES;
        }
    }
}

static void execute(const matchwire_packet *packet)
{
    const nvme_command *command = (const void *)packet->words;
    uint32_t status = INVALID_FIELD, place = packet->offset / sizeof *command;
    if (packet->length == sizeof *command)
        status = validate(command, packet->arguments[0]);
    uint32_t start = (uint32_t)command->first_block * BLOCK_BYTES;
    matchwire_place data = {packet->peer, packet->endpoint, 0, slot_of(command), false,
                            key_of(command), command->address};
    if (status == SUCCESS && command->opcode == NVME_WRITE) {
        writing[place] = command->id;
        matchwire_get(data, bytes_of(command), start, place);
        return;
    }
    if (status == SUCCESS && command->opcode == NVME_READ)
        send_blocks(data, start, bytes_of(command));
    respond(command->id, status);
}

static void serve(matchwire_packet *packet)
{
    if (packet->kind == MATCHWIRE_WRITTEN) {
        execute(packet);
        return;
    }
    if (!packet->refusal)
        matchwire_write(packet->offset, packet->payload, packet->bytes);
    if (packet->last) {
        matchwire_await_elders();
        respond((uint16_t)writing[packet->tag], packet->refusal ? DATA_TRANSFER_ERROR : SUCCESS);
    }
}

MATCHWIRE_HANDLERS(NULL, serve, NULL)
