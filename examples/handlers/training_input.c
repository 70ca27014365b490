/* Node 0 trains on one buffer while the next batch comes into the other from node 1, whose card is
 * the storage target either way. COUNT is the batches.
 *
 *     matchwire handler-cc -o storage_target.elf examples/handlers/storage_target.handler.c
 *     matchwire handler-cc -o training_input.elf examples/handlers/training_input.handler.c
 *     matchwire cc -O2 -o training_input examples/handlers/training_input.c
 *     matchwire run -n 2 --preset dpu --set host.compute=none ./training_input card
 */
#include "training_input.h"
#include "storage_host.h"

enum { TRAINING_NS = 100000, MOST_BATCHES = 8, BATCH_FLOATS = BATCH_BYTES / 4 };
enum { RECORD_FLOATS = RECORD_BYTES / 4, DATA_BYTES = RECORDS * RECORD_BYTES };

static normalisation by;
static float scale[FEATURES], expected[MOST_BATCHES][BATCH_FLOATS];
static double busy;

static float raw(uint32_t index)
{
    return (float)(index * 2654435761u >> 20) / 8 - 16;
}

static void make_normalisation(void)
{
    for (int i = 0; i < FEATURES; i++) {
        by.low[i] = 1 + i % 7, by.high[i] = 300 + i;
        scale[i] = 1.0f / (64 << i % 3), by.exponent[i] = -(6 + i % 3) * (1 << 23);
        by.shift[i] = -(by.low[i] + by.high[i]) / 2 * scale[i];
    }
}

static void normalise(float *restrict batch)
{
    for (float *sample = batch; sample < batch + BATCH_FLOATS; sample += FEATURES) {
        for (int i = 0; i < FEATURES; i++) {
            float x = sample[i] > by.low[i] ? sample[i] : by.low[i];
            sample[i] = (x < by.high[i] ? x : by.high[i]) * scale[i] + by.shift[i];
        }
    }
}

static void fetch(uint32_t batch)
{
    double start = now_ns();
    if (on_card)
        TRY(matchwire_process(handler, node(TARGET), batch * BATCH_BYTES, BATCH_BYTES, 0));
    for (uint32_t n = 0; !on_card && n < BATCH_RECORDS; n++) {
        nvme_command command = fetch_command(batch * BATCH_RECORDS + n);
        submit(&command, command.id, false);
    }
    busy += now_ns() - start;
}

static void await_batch(uint32_t batch, float *buffer)
{
    if (on_card) {
        matchwire_completion completion;
        TRY(matchwire_wait_handler(handler, &completion));
        EXPECT(!memcmp(completion.data, (uint32_t[]){batch % 2, 0}, 8));
        return;
    }
    for (int n = 0; n < BATCH_RECORDS; n++)
        EXPECT(await_response().status == SUCCESS);
    double start = now_ns();
    normalise(buffer);
    busy += now_ns() - start;
}

static void train(float *buffers, uint32_t batches)
{
    /* Nothing hides the first batch, so it shows the rate at which they can come. */
    double asked = now_ns();
    fetch(0);
    await_batch(0, buffers);
    double start = now_ns();
    busy = 0;
    for (uint32_t batch = 0; batch + 1 < batches; batch++) {
        fetch(batch + 1);
        /* The check is part of the training, and a sleep stands for the rest. */
        double trained = now_ns() + TRAINING_NS;
        EXPECT(!memcmp(buffers + batch % 2 * BATCH_FLOATS, expected[batch], BATCH_BYTES));
        nanosleep(&(struct timespec){0, (long)(trained - now_ns())}, NULL);
        await_batch(batch + 1, buffers + (batch + 1) % 2 * BATCH_FLOATS);
    }
    double step = (now_ns() - start) / (batches - 1);
    EXPECT(!memcmp(buffers + (batches - 1) % 2 * BATCH_FLOATS, expected[batches - 1], BATCH_BYTES));
    figure("gbit_s", 8.0 * BATCH_BYTES / (start - asked));
    figure("training_percent", 100 * TRAINING_NS / step);
    figure("host_ns", busy / (batches - 1));
}

int main(int argc, char **argv)
{
    uint32_t batches = begin(argc, argv, 2, MOST_BATCHES);
    float *segment = open_endpoint(DATA_BYTES, 2);
    make_normalisation();
    if (rank == TARGET) {
        for (uint32_t i = 0; i < DATA_BYTES / 4; i++)
            segment[i] = raw(i);
        serve_on_card(DATA_BYTES / BLOCK_BYTES);
    } else if (on_card) {
        memcpy(segment + BUFFERS_BYTES / 4, &by, sizeof by);
        load("training_input.elf", BUFFERS_BYTES + sizeof by, NULL, 0);
        TRY(matchwire_attach_slot(endpoint, handler, 0, BUFFERS_BYTES, KEY));
        TRY(matchwire_attach_queue(endpoint, handler, QUEUE));
    } else {
        TRY(matchwire_expose(endpoint, 0, 0, BUFFERS_BYTES, KEY, MATCHWIRE_WRITABLE));
        TRY(matchwire_open_queue(endpoint, QUEUE, DEPTH, 0));
    }
    for (uint32_t batch = 0; rank == INITIATOR && batch < batches; batch++) {
        for (uint32_t i = 0; i < BATCH_FLOATS; i++) {
            uint32_t record = shuffled(batch * BATCH_RECORDS + i / RECORD_FLOATS);
            expected[batch][i] = raw(record * RECORD_FLOATS + i % RECORD_FLOATS);
        }
        normalise(expected[batch]);
    }
    TRY(matchwire_barrier());
    if (rank == INITIATOR)
        train(segment, batches);
    return end();
}
