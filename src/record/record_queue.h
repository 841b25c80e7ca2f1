/* The bounded queue between the rings and the file, so that a slow disk loses no samples. */
#pragma once

#include "events/record_stats.h"
#include "perfdata/io/writer.h"
#include "record/record_processor.h"
#include "record/side_band/side_band_buffer.h"

typedef struct RecordQueue RecordQueue;

typedef struct {
    Writer *writer;
    RecordProcessor *processor; /* may be NULL */
    bool marks_rounds; /* nothing will be queued that is older than all that was queued two rounds
                          before */
    u64 most_bytes;    /* once the file has so many, no more samples or switches are written */
    bool has_traces;
    const Header *header;      /* the events by their ids */
    RecordStats *stats;        /* of what is written */
    SideBandBuffer *side_band; /* may be NULL */
} RecordQueueOutput;

/* It takes records at once, and without limit until it is started. */
RecordQueue *record_queue_new(void);

/* Starts a thread, which has the outlet to itself until record_queue_close. */
void record_queue_start(RecordQueue *queue, RecordQueueOutput outlet);

/* For one that is never started: swaps `taken`, which is empty, for what is queued. From the first
 * call on, the queue has its limit, so go on calling until no round is being added. */
void record_queue_take(RecordQueue *queue, GByteArray **taken);

/* False, with no round begun, once writing has failed. */
bool record_queue_begin_round(RecordQueue *queue);
/* Within a round, where to append the next records. Waits only if the queue is full. */
GByteArray *record_queue_tail(RecordQueue *queue);
/* How much of the queue is taken: from 0, to 1 or more if record_queue_tail would wait. */
double record_queue_load(const RecordQueue *queue);
/* Unless it is urgent, a little may be left to wait for more: waking the thread costs as much as
 * tens of samples. */
void record_queue_end_round(RecordQueue *queue, bool is_urgent);

/* How large the file is, with what is queued unless that is yet to be made smaller. */
u64 record_queue_size(RecordQueue *queue);

bool record_queue_is_full(RecordQueue *queue);

/* Has the thread write what is left, and finish a file that ends at `time`. It does not wait. */
void record_queue_end(RecordQueue *queue, u64 time);
bool record_queue_has_stopped(RecordQueue *queue);

/* Waits for the thread, and frees the spool. */
bool record_queue_close(RecordQueue *queue, GError **error);
