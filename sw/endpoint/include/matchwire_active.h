/* Active Messages, for C: a message names the handler that takes it in.
 * Results are as in matchwire.h. Call matchwire_attach first, and stay in that thread. */
#ifndef MATCHWIRE_ACTIVE_H
#define MATCHWIRE_ACTIVE_H

#include "matchwire.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct matchwire_active matchwire_active;

/* Every node opens at once, with the same number and size. `segment` may be NULL. If
 * `interrupting`, waits sleep, and handlers run in matchwire_active_compute too. */
int matchwire_active_open(uint8_t number, size_t bytes, int interrupting, matchwire_active **port,
                          void **segment);
/* Flushes, and frees the segment. Put matchwire_active_barrier before it. */
int matchwire_active_close(matchwire_active *port);

typedef struct {
    uint16_t node; /* that sent it */
    uint64_t arguments[4];
    void *segment; /* this node's, where a store has put its bytes */
} matchwire_active_message;

/* Handlers run only inside calls on their port. A request's may reply, once. Any other call that a
 * handler makes on the port fails. */
typedef void matchwire_active_handler(matchwire_active *port,
                                      const matchwire_active_message *message, void *state);
/* Add them all before any other call, in the same order on every node. Their names then agree. */
int matchwire_active_on_request(matchwire_active *port, matchwire_active_handler *handler,
                                void *state, uint32_t *name);
int matchwire_active_on_reply(matchwire_active *port, matchwire_active_handler *handler,
                              void *state, uint32_t *name);

typedef struct {
    uint32_t handler; /* its name */
    uint64_t arguments[4];
} matchwire_active_call;

/* Runs handlers while eight requests to that node are unanswered. */
int matchwire_active_request(matchwire_active *port, uint16_t node,
                             const matchwire_active_call *call);
/* The reply leaves when its handler returns. */
int matchwire_active_reply(matchwire_active *port, const matchwire_active_call *call);

/* Stores at an offset in a node's segment, and then makes a request. Leave data that lies in this
 * node's segment alone until a flush. */
int matchwire_active_store(matchwire_active *port, uint16_t node, size_t offset, const void *data,
                           size_t bytes, const matchwire_active_call *then);
/* `into` must lie in the segment, and has the bytes after a flush. No handler runs. */
int matchwire_active_get(matchwire_active *port, uint16_t node, size_t offset, void *into,
                         size_t bytes);
int matchwire_active_flush(matchwire_active *port);

/* Runs the handlers of all that has come. */
int matchwire_active_poll(matchwire_active *port);
/* Runs handlers until `is_done` gives other than 0. Like a handler, it may not use the port. */
int matchwire_active_serve_until(matchwire_active *port, int (*is_done)(void *), void *state);
/* Stands for computing that takes so long. */
int matchwire_active_compute(matchwire_active *port, uint64_t ns);
/* Flushes, and runs handlers until every node has called it and all their requests are handled. */
int matchwire_active_barrier(matchwire_active *port);

#ifdef __cplusplus
}
#endif

#endif
