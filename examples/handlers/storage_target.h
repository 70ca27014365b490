/* NVMe over Fabrics: the capsules of one I/O queue pair, without flow control of its submission
 * queue. The initiator writes a command into a free place of the target's slot, and the response is
 * a message. As in the RDMA transport, the target moves the data; a read's data that the initiator
 * refuses is an error of the transport, of which the target's host hears. */
#ifndef STORAGE_TARGET_H
#define STORAGE_TARGET_H

#include <stdint.h>

enum { QUEUE = 1, KEY = 7, DEPTH = 64, NAMESPACE = 1, BLOCK_BYTES = 512, MOST_BYTES = 65536 };
enum { NVME_FLUSH, NVME_WRITE, NVME_READ };
enum { USES_SGL = 0x40, KEYED_DATA_BLOCK = 0x40 };
enum {
    SUCCESS,
    INVALID_OPCODE,
    INVALID_FIELD,
    DATA_TRANSFER_ERROR = 0x04,
    INVALID_NAMESPACE = 0x0b,
    INVALID_SGL_LENGTH = 0x0f,
    INVALID_SGL_TYPE = 0x11,
    LBA_OUT_OF_RANGE = 0x80,
    DO_NOT_RETRY = 0x4000
};

typedef struct {
    uint8_t opcode, flags;
    uint16_t id;
    uint32_t namespace_id;
    uint64_t reserved, metadata;
    /* A keyed SGL descriptor. After the address come 24 bits of length, 32 of key and 8 of type. */
    uint64_t address, descriptor;
    uint64_t first_block;
    uint16_t more_blocks, control;
    uint32_t hints[3];
} nvme_command;

typedef struct {
    uint64_t result;
    uint16_t queue_head, queue_id, id;
    uint16_t status; /* above the phase bit, which fabrics leave unused */
} nvme_response;

_Static_assert(sizeof(nvme_command) == 64 && sizeof(nvme_response) == 16, "the capsules' sizes");

/* The SGL's key is one of our keys, with the slot above it. */
static inline uint32_t key_of(const nvme_command *command)
{
    return command->descriptor >> 24 & 0xffffff;
}

static inline uint8_t slot_of(const nvme_command *command)
{
    return (uint8_t)(command->descriptor >> 48);
}

static inline uint32_t bytes_of(const nvme_command *command)
{
    return command->descriptor & 0xffffff;
}

/* The data are at `address` in the initiator's slot 0. */
static inline nvme_command command_for(uint8_t opcode, uint16_t id, uint32_t block, uint32_t bytes,
                                       uint32_t address)
{
    uint64_t descriptor = (uint64_t)KEYED_DATA_BLOCK << 56 | (uint64_t)KEY << 24 | bytes;
    return (nvme_command){opcode, USES_SGL, id, NAMESPACE, 0, 0, address, descriptor, block,
                          (uint16_t)(bytes / BLOCK_BYTES - 1), 0, {0, 0, 0}};
}

static inline nvme_response response_to(uint16_t id, uint32_t status)
{
    return (nvme_response){0, 0, 1, id, (uint16_t)(status ? (status | DO_NOT_RETRY) << 1 : 0)};
}

static inline uint32_t validate(const nvme_command *command, uint32_t blocks)
{
    uint32_t count = command->more_blocks + 1u;
    if (command->opcode > NVME_READ)
        return INVALID_OPCODE;
    if (command->flags != USES_SGL)
        return INVALID_FIELD;
    if (command->namespace_id != NAMESPACE)
        return INVALID_NAMESPACE;
    if (command->opcode == NVME_FLUSH)
        return SUCCESS;
    if (command->descriptor >> 56 != KEYED_DATA_BLOCK)
        return INVALID_SGL_TYPE;
    if (count > MOST_BYTES / BLOCK_BYTES || slot_of(command) >= 16 || command->address >> 47)
        return INVALID_FIELD;
    if (bytes_of(command) != count * BLOCK_BYTES)
        return INVALID_SGL_LENGTH;
    if (command->first_block >= blocks || count > blocks - (uint32_t)command->first_block)
        return LBA_OUT_OF_RANGE;
    return SUCCESS;
}

#endif
