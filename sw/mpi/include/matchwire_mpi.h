/* Matchwire's extensions of MPI: a packet handler of one's own on a receive. They need a card with
 * handlers, such as that of `--preset dpu`. docs/mpi.md has the rules. */
#ifndef MATCHWIRE_MPI_EXTENSIONS_H
#define MATCHWIRE_MPI_EXTENSIONS_H

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int MPIX_Handler;

#define MPIX_HANDLER_NULL 0
#define MPIX_HANDLER_ARGUMENT_BYTES 32

/* Loads the file that `matchwire handler-cc` has made. All its receives share its global variables. */
int MPIX_Handler_load(const char *path, MPIX_Handler *handler);

/* Receives that are pending keep it until they complete. */
int MPIX_Handler_free(MPIX_Handler *handler);

/* As MPI_Irecv, but the handler gets each packet of the message, and only it changes the buffer,
 * which is its region and must have no gaps. Its jobs find `arguments`, and zeros after them. */
int MPIX_Irecv_handled(void *buf, int count, MPI_Datatype datatype, int source, int tag,
                       MPI_Comm comm, MPIX_Handler handler, const void *arguments,
                       int argument_bytes, MPI_Request *request);

#ifdef __cplusplus
}
#endif

#endif
