/* Asks a storage target for a batch's records, normalises them as they come, and tells the host
 * once the batch is in its buffer. The completion has the buffer, and the failures so far. */
#include "training_input.h"
#include <matchwire_handler.h>

static uint32_t responses[2], failures;

static void fetch(const matchwire_packet *packet)
{
    nvme_command *command = matchwire_scratch;
    *command = fetch_command(packet->offset / RECORD_BYTES);
    matchwire_place to = {.peer = packet->peer, .key = KEY};
    to.offset = command->id * sizeof *command;
    matchwire_put(to, 0, command, sizeof *command);
}

static void apply(matchwire_packet *packet, const void *vector, uint32_t operation, uint32_t type)
{
    for (uint32_t at = 0; at < packet->bytes; at += SAMPLE_BYTES)
        matchwire_combine(packet->payload + at, vector, SAMPLE_BYTES, operation, type);
    matchwire_await_transfers();
}

static void normalise(matchwire_packet *packet)
{
    normalisation *by = matchwire_scratch;
    matchwire_read(by, BUFFERS_BYTES, sizeof *by);
    matchwire_await_transfers();
    apply(packet, by->low, MATCHWIRE_MAX, MATCHWIRE_F32);
    apply(packet, by->high, MATCHWIRE_MIN, MATCHWIRE_F32);
    apply(packet, by->exponent, MATCHWIRE_SUM, MATCHWIRE_I32);
    apply(packet, by->shift, MATCHWIRE_SUM, MATCHWIRE_F32);
    matchwire_write(packet->offset, packet->payload, packet->bytes);
}

static void count(const nvme_response *response)
{
    uint32_t buffer = response->id / BATCH_RECORDS % 2;
    if (response->status)
        matchwire_add(&failures, 1);
    if ((matchwire_add(&responses[buffer], 1) + 1) % BATCH_RECORDS == 0) {
        /* Each record came before its response, so its job is an elder. */
        matchwire_await_elders();
        matchwire_complete((uint32_t[]){buffer, failures}, 8);
    }
}

static void prepare(matchwire_packet *packet)
{
    if (packet->kind == MATCHWIRE_OUTGOING)
        fetch(packet);
    else if (packet->kind == MATCHWIRE_WRITTEN)
        normalise(packet);
    else
        count((const void *)packet->words);
}

MATCHWIRE_HANDLERS(NULL, prepare, NULL)
