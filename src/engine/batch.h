/* A batch is a worker's unit of work: records that are contiguous in memory and in time order. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/sample.h"

/*
 * A record's moment is its time. In a recording without times it is its position, which is the
 * number of bytes of records before it.
 */
typedef struct {
    GBytes *block; /* a reference that keeps the bytes alive */
    const u8 *at, *end;
    u64 offset, position; /* of `at` */
    u64 moment;           /* of the first record, and then of the last one taken */
    u64 last_moment;
    bool was_compressed, is_timed;
} Batch;

/* A record, with its event and its place in the time order. */
typedef struct {
    Record record;
    const Event *event; /* NULL only for a sample that no event owns */
    u64 moment, position;

    /* Filled in from other records: see engine/sample_completion.h. */
    const Event *counted; /* if set, the sample is this event's, with this period */
    u64 period;
    Words user_chain;
} TimedRecord;

static inline u64 moment_of_record(const Record *record, const Event *event, u64 previous)
{
    return event && record->type < RECORD_ATTR ? record_time(record, event) : previous;
}

static inline bool batch_take(Batch *batch, const Header *header, TimedRecord *next)
{
    if (batch->at == batch->end)
        return false;
    next->record = record_at(batch->at, header->swap, batch->offset);
    next->event = event_of_record(header, &next->record);
    next->position = batch->position;
    next->moment = batch->moment = batch->is_timed
                                       ? moment_of_record(&next->record, next->event, batch->moment)
                                       : batch->position;
    next->counted = NULL;
    next->user_chain = (Words){0};
    batch->at += next->record.size;
    batch->position += next->record.size;
    batch->offset += batch->was_compressed ? 0 : next->record.size;
    return true;
}
