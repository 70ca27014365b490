/* Split-C's global address space, for C: split-phase put and get, and sync.
 * Results are as in matchwire.h. Call matchwire_attach first, and stay in that thread. */
#ifndef MATCHWIRE_SPLIT_C_H
#define MATCHWIRE_SPLIT_C_H

#include "matchwire.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct matchwire_split_c matchwire_split_c;

/* A global pointer: an offset in some node's segment. */
typedef struct {
    uint16_t node;
    size_t offset;
} matchwire_global;

/* Every node opens at once, with the same number. `segment` may be NULL. */
int matchwire_split_c_open(uint8_t number, size_t bytes, matchwire_split_c **space, void **segment);
/* Syncs, and frees the segment. Put matchwire_split_c_barrier before it. */
int matchwire_split_c_close(matchwire_split_c *space);

/* These only start. `into` must lie in the segment. Leave data there alone until a sync. */
int matchwire_split_c_put(matchwire_split_c *space, matchwire_global to, const void *data,
                          size_t bytes);
int matchwire_split_c_get(matchwire_split_c *space, matchwire_global from, void *into,
                          size_t bytes);
/* Waits for this node's puts and gets, and gives the first refusal among them. */
int matchwire_split_c_sync(matchwire_split_c *space);
/* Syncs, and if that succeeds waits for every node to do so too. */
int matchwire_split_c_barrier(matchwire_split_c *space);

#ifdef __cplusplus
}
#endif

#endif
