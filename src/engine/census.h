/* What a pass over a recording met, including all that it could not use. */
#pragma once

#include "format/event.h"
#include "format/record.h"

typedef struct {
    u64 samples, lost;
} EventCensus;

typedef struct {
    u64 records[RECORD_TYPE_COUNT];
    u64 unknown_records;
    u64 lost_records;      /* as the kernel told when a ring was full */
    u64 lost_samples;      /* as counted for each event; mostly the same losses again */
    u64 lost_side_records; /* of mappings and threads */
    u64 aux_bytes, aux_overflows;
    u64 cut_stacks; /* of those printed one by one; a report counts its own */
    u64 malformed, first_malformed_offset; /* too short, or with an id that is no event's */
    GArray *events;                        /* EventCensus */
} Census;

static inline EventCensus *census_of(const Census *census, const Event *event)
{
    return &g_array_index(census->events, EventCensus, event->index);
}

static inline u64 census_lost(const Census *census)
{
    return MAX(census->lost_records, census->lost_samples);
}

static inline void census_add_malformed(Census *census, u64 count, u64 offset)
{
    if (count && (!census->malformed || offset < census->first_malformed_offset))
        census->first_malformed_offset = offset;
    census->malformed += count;
}
