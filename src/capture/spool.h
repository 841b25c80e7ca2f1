/* The bounded queue between the rings and the file, so that a slow disk or compressor loses no
 * samples. */
#pragma once

#include "format/writer.h"
#include "kernel/ring.h"

typedef struct Spool Spool;

/* Starts a thread, which has the writer to itself until spool_close. */
Spool *spool_open(Writer *writer);

/* Queues what every Ring holds, as one round. Waits only if the queue is full. False once writing
 * has failed. */
bool spool_drain(Spool *spool, const GArray *rings);

/* Writes what is left, and frees the spool. */
bool spool_close(Spool *spool, GError **error);
