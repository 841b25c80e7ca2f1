/* The bounded queue between the rings and the file, so that a slow disk loses no samples. */
#pragma once

#include "events/record_stats.h"
#include "perfdata/io/writer.h"
#include "record/record_processor.h"
#include "record/side_band/side_band_buffer.h"

typedef struct Spool Spool;

typedef struct {
    Writer *writer;
    Refinery *refinery; /* may be NULL */
    bool marks_rounds;  /* nothing will be queued that is older than all that was queued two rounds
                           before */
    u64 most_bytes;     /* once the file has so many, no more samples or switches are written */
    bool has_traces;
    const Header *header; /* the events by their ids */
    Census *census;       /* of what is written */
    Backlog *backlog;     /* may be NULL */
} SpoolOutlet;

/* It takes records at once, and without limit until it is started. */
Spool *spool_new(void);

/* Starts a thread, which has the outlet to itself until spool_close. */
void spool_start(Spool *spool, SpoolOutlet outlet);

/* For one that is never started: swaps `taken`, which is empty, for what is queued. From the first
 * call on, the queue has its limit, so go on calling until no round is being added. */
void spool_take(Spool *spool, GByteArray **taken);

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

/* Has the thread write what is left, and finish a file that ends at `time`. It does not wait. */
void spool_end(Spool *spool, u64 time);
bool spool_has_stopped(Spool *spool);

/* Waits for the thread, and frees the spool. */
bool spool_close(Spool *spool, GError **error);
