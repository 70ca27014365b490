/* The hosts' parts of NVMe over Fabrics that two workloads need. */
#include "storage_target.h"
#include "workload.h"

enum { INITIATOR, TARGET };

/* The namespace is the segment's first blocks. */
static inline void serve_on_card(uint32_t blocks)
{
    load("storage_target.elf", (size_t)blocks * BLOCK_BYTES, &blocks, 1);
    TRY(matchwire_attach_slot(endpoint, handler, 0, DEPTH * sizeof(nvme_command), KEY));
}

static inline void submit(const nvme_command *command, uint32_t place, bool notifies)
{
    matchwire_place to = {.peer = node(TARGET), .queue = notifies ? QUEUE : 0, .key = KEY};
    to.offset = place * sizeof *command;
    TRY(matchwire_write(endpoint, &to, command, sizeof *command, NULL));
}

static inline nvme_response await_response(void)
{
    nvme_response response;
    matchwire_arrival arrival = receive(QUEUE);
    EXPECT(arrival.bytes == sizeof response);
    memcpy(&response, arrival.short_message, sizeof response);
    return response;
}
