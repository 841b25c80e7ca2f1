/* A batch is a worker's unit of work: records that are contiguous, and in time order. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/sample.h"

/*
 * A record's moment is its time. In a recording without times it is its position, which is the
 * number of bytes of records before it.
 */
typedef struct {
    u64 moment; /* of the first record, and then of the last one taken */
    u64 last_moment;
    u64 offset, position; /* of `at` */
    /* Records that wait in their file take no memory. They have an `fd`, and no `block` or `at`. */
    GBytes *block;
    const u8 *at;
    int fd;
    u32 size;
    u32 count;
    bool has_samples, ends_round, was_compressed, is_timed;
    bool is_synthesized; /* see TraceRecords */
} Batch;

/* A place in the time order. */
typedef struct {
    u64 moment, position;
} OrderKey;

/* The batches that workers take between two changes of the model. */
typedef struct {
    GArray *batches;  /* the caller releases their blocks */
    OrderKey horizon; /* no record in a later window is expected to be before this */
    bool header_has_grown, is_last;
} Window;

/* A record, with its event and its place in the time order. */
typedef struct {
    Record record;
    const Event *event; /* NULL only for a sample that no event owns */
    u64 moment, position;

    /* Filled in from other records: see engine/sample_completion.h. */
    const Event *counted; /* if set, the sample is this event's, with this period */
    u64 period;
    Words user_chain; /* what the kernel deferred, or the calls before an LBR call stack */
    u16 parallelism;  /* only if the visitor wants it; 0 for a wait or the idle task */
} TimedRecord;

static inline u64 moment_of_record(const Record *record, const Event *event, u64 previous)
{
    return event && record->type < RECORD_ATTR ? record_time(record, event) : previous;
}

/* Takes the next record; or with `only_samples`, the next sample. The sizes are checked again, as
 * the file may have changed since the scan. */
ALWAYS_INLINE bool batch_take(Batch *batch, const Header *header, bool only_samples,
                              TimedRecord *next)
{
    while (batch->size >= RECORD_HEADER_SIZE) {
        const Record record =
            record_at(batch->at, header->swap && !batch->is_synthesized, batch->offset);
        const u64 position = batch->position;
        if (G_UNLIKELY(record.size < RECORD_HEADER_SIZE || record.size > batch->size))
            break;
        batch->at += record.size;
        batch->size -= record.size;
        batch->position += record.size;
        batch->offset += batch->was_compressed ? 0 : record.size;
        if (only_samples && record.type != PERF_RECORD_SAMPLE)
            continue;
        const Event *event = G_UNLIKELY(batch->is_synthesized) && record.type == PERF_RECORD_SAMPLE
                                 ? header_event_by_id(header, record_word(&record, 0))
                                 : event_of_record(header, &record);
        if (batch->is_timed)
            batch->moment = moment_of_record(&record, event, batch->moment);
        else if (!batch->is_synthesized)
            batch->moment = position;
        *next = (TimedRecord){
            .record = record, .event = event, .moment = batch->moment, .position = position};
        return true;
    }
    return false;
}

/* For the next record, if it is in mapped memory and is as large as the last. */
ALWAYS_INLINE void batch_prefetch(const Batch *batch, size_t last_size)
{
    if (batch->block)
        sample_prefetch(batch->at, MIN(batch->size, last_size));
}
