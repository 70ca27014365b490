/* A data set on a storage target, for both the card and the host. A command fetches a record. */
#include "storage_target.h"

enum { FEATURES = 128, SAMPLE_BYTES = 4 * FEATURES, RECORD_BYTES = 2048, RECORDS = 1024 };
enum { BATCH_RECORDS = 32, BATCH_BYTES = BATCH_RECORDS * RECORD_BYTES };
enum { BUFFERS_BYTES = 2 * BATCH_BYTES };

/* Each feature is clipped, scaled and centred. The ALU cannot multiply, so the scale is a power of
 * two that it adds to the exponent; `low` is above zero, which has no exponent. This lies after the
 * two buffers. */
typedef struct {
    float low[FEATURES], high[FEATURES];
    int32_t exponent[FEATURES]; /* in a float's place for it */
    float shift[FEATURES];
} normalisation;

/* An odd factor visits each record once in an epoch. */
static inline uint32_t shuffled(uint32_t position)
{
    return (position * 421 + position / RECORDS * 77) % RECORDS;
}

/* For the record at this position in the training. Its identifier is its place in the buffers. */
static inline nvme_command fetch_command(uint32_t position)
{
    uint16_t place = position % (2 * BATCH_RECORDS);
    uint32_t block = shuffled(position) * (RECORD_BYTES / BLOCK_BYTES);
    return command_for(NVME_READ, place, block, RECORD_BYTES, place * RECORD_BYTES);
}
