/* The bounded queue between the rings and the file, so that a slow disk or compressor loses no
 * samples. */
#pragma once

#include "format/writer.h"

typedef struct Spool Spool;

/* What has gone through. */
typedef struct {
    u64 samples;
    u64 lost_records; /* as the kernel told when a ring of samples was full */
} Haul;

/* Starts a thread, which has the writer to itself until spool_close. With `marks_rounds`, nothing
 * will be queued that is older than all that was queued two rounds before. */
Spool *spool_open(Writer *writer, bool marks_rounds);

/* Between these, append one round of records. Waits only if the queue is full. NULL, with no round
 * begun, once writing has failed. */
GByteArray *spool_begin_round(Spool *spool);
void spool_end_round(Spool *spool);

/* About how large the file will be when the queue is empty. */
u64 spool_size(Spool *spool);

/* Writes what is left, adds to the haul, and frees the spool. */
bool spool_close(Spool *spool, Haul *haul, GError **error);
