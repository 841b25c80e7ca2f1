/* The bounded queue between the ring reader and its consumer, so that a slow disk or screen loses
 * no samples. */
#pragma once

#include "base/types.h"

typedef struct RecordQueue RecordQueue;

/* The queue is unbounded until record_queue_enforce_limit, which says that it has a consumer. */
RecordQueue *record_queue_new(void);
void record_queue_enforce_limit(RecordQueue *queue);
void record_queue_free(RecordQueue *queue);

/* For the producer. False, with no round begun, once the consumer has stopped. */
bool record_queue_begin_round(RecordQueue *queue);
/* Within a round, where to append the next records. Waits only if the queue is full. */
GByteArray *record_queue_tail(RecordQueue *queue);
/* How full the queue is: from 0, to 1 or more if record_queue_tail would wait. */
double record_queue_load(const RecordQueue *queue);
/* Unless `is_urgent`, a small round may not wake the consumer: a wake-up costs as much as tens of
 * samples. */
void record_queue_end_round(RecordQueue *queue, bool is_urgent);
/* Says that no more rounds will come. */
void record_queue_close(RecordQueue *queue);
/* How many bytes have ever been queued. */
u64 record_queue_total(RecordQueue *queue);

/* For the consumer. Waits up to `timeout` nanoseconds for records, and replaces the contents of
 * `records` with all that are queued. False once the queue is closed and empty. */
bool record_queue_take(RecordQueue *queue, u64 timeout, GByteArray **records, bool *ends_round);
/* Says that nothing more will be taken, so the producer discards its records and never waits. */
void record_queue_stop(RecordQueue *queue);
bool record_queue_has_stopped(RecordQueue *queue);
