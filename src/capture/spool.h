/* The bounded queue between the rings and the file, so that a slow disk or compressor loses no
 * samples. */
#pragma once

#include "capture/refinery.h"
#include "format/writer.h"

typedef struct Spool Spool;

/* What has gone through. */
typedef struct {
    u64 samples;
    u64 lost_records; /* as the kernel told when a ring of samples was full */
} Haul;

/* Starts a thread, which has the writer and the refinery, which may be NULL, to itself until
 * spool_close. With `marks_rounds`, nothing will be queued that is older than all that was queued
 * two rounds before. Once the file has `most_bytes`, no more samples or switches are written. */
Spool *spool_open(Writer *writer, Refinery *refinery, bool marks_rounds, u64 most_bytes);

/* False, with no round begun, once writing has failed. */
bool spool_begin_round(Spool *spool);
/* Within a round, where to append the next records. Waits only if the queue is full. */
GByteArray *spool_queue(Spool *spool);
/* How much of the queue is taken: from 0, to 1 or more if spool_queue would wait. */
double spool_load(const Spool *spool);
/* Unless it is urgent, a little may be left to wait for more: waking the thread costs as much as
 * tens of samples. */
void spool_end_round(Spool *spool, bool is_urgent);

/* How large the file is, with what is queued unless that is yet to be made smaller. */
u64 spool_size(Spool *spool);

bool spool_is_full(Spool *spool);

/* Writes what is left of a file that ends at `time`, adds to the haul, and frees the spool. */
bool spool_close(Spool *spool, u64 time, Haul *haul, GError **error);
