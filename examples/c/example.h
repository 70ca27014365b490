/* How the examples check themselves. Each prints "ok" on node 0 if all is well. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <matchwire.h>
#include <stdio.h>
#include <stdlib.h>

#define TRY(call) ((call) == 0 ? (void)0 : stop(__FILE__, __LINE__, matchwire_error()))
#define EXPECT(condition) ((condition) ? (void)0 : stop(__FILE__, __LINE__, "not so: " #condition))

static inline void stop(const char *file, int line, const char *why)
{
    fprintf(stderr, "%s:%d: %s\n", file, line, why);
    exit(1);
}

#endif
