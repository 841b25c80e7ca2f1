/* The bounded queue between the ring reader and its consumer, so that a slow disk or screen loses
 * no samples. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/sample.h"

typedef struct {
    u64 latest;
    u64 latest_sample; /* UINT64_MAX if a sample has no time */
} RecordTimes;

/* `event` may be NULL. Returns the record's time. */
static inline u64 record_times_add(RecordTimes *times, const Record *record, const Event *event)
{
    const u64 time = event ? record_time(record, event) : 0;
    times->latest = MAX(times->latest, time);
    if (record->type == PERF_RECORD_SAMPLE)
        times->latest_sample = MAX(times->latest_sample, time ?: UINT64_MAX);
    return time;
}

static inline void record_times_add_all(RecordTimes *times, Bytes records, const Header *header)
{
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);)
        record_times_add(times, &record, header_event_of(header, &record));
}

/* A run of whole records. A group's is passed on without being copied, and has no side-band
 * records, so any number of such parts can be unwound at once. */
typedef struct {
    GByteArray *records;
    bool is_of_group;
    RecordTimes times; /* only of a group's */
} RecordPart;

/* What the consumer takes at once. */
typedef struct {
    GArray *parts; /* RecordPart, in the order for the file */
    u64 size;
    bool ends_round;
} RecordBatch;

void record_batch_init(RecordBatch *batch);
void record_batch_clear(RecordBatch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordBatch, record_batch_clear)

typedef struct RecordQueue RecordQueue;

/* The bytes that a queue may hold, given the number of groups of CPUs, which may be 0. */
u64 record_queue_limit(unsigned groups);

/* The queue is unbounded until record_queue_enforce_limit, which says that it has a consumer. */
RecordQueue *record_queue_new(unsigned groups);
void record_queue_enforce_limit(RecordQueue *queue);
void record_queue_free(RecordQueue *queue);

/* For the producer. False, with no round begun, once the consumer has stopped. */
bool record_queue_begin_round(RecordQueue *queue);
/* Within a round, where to append the next records. Waits only if the queue is full. */
GByteArray *record_queue_tail(RecordQueue *queue);
/* Within a round, appends a group's part, and gives it an empty array in exchange. Never waits. */
void record_queue_add_part(RecordQueue *queue, RecordPart *part);
/* Within a round, how full the queue is: from 0, to 1 or more if record_queue_tail would wait. */
double record_queue_load(const RecordQueue *queue);
/* The same, between rounds. */
double record_queue_current_load(RecordQueue *queue);
/* Unless `is_urgent`, a small round may not wake the consumer: a wake-up costs as much as tens of
 * samples. */
void record_queue_end_round(RecordQueue *queue, bool is_urgent);
/* Says that no more rounds will come. */
void record_queue_close(RecordQueue *queue);
/* How many bytes have ever been queued. */
u64 record_queue_total(RecordQueue *queue);

/* For the consumer. Waits up to `timeout` nanoseconds for records, and replaces the contents of
 * `batch` with all that are queued. False once the queue is closed and empty. */
bool record_queue_take(RecordQueue *queue, u64 timeout, RecordBatch *batch);
/* Says that nothing more will be taken, so the producer discards its records and never waits. */
void record_queue_stop(RecordQueue *queue);
bool record_queue_has_stopped(RecordQueue *queue);
