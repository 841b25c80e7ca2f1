/* Finds which side-band records are needed to resolve a set of samples, and any that are still to
 * come. */
#pragma once

#include "perfdata/record.h"

typedef struct {
    u64 time;
    u32 offset; /* of its bytes */
    bool is_needed;
    bool is_written; /* already in the file, whether needed or not */
} SideBandRecord;

typedef struct {
    u64 time;
    i32 pid, tid;
} SampledThread;

/* Whether needed_records_mark understands this type of record. */
bool needed_records_handles(const Record *record);

/*
 * Sorts the SideBandRecords by time, and sets `is_needed`. All after `watermark` are needed.
 * `samples` are SampledThreads, and are modified. A fork whose parent's mappings are not kept is
 * marked in `bytes` as inheriting none.
 */
void needed_records_mark(GArray *records, u8 *bytes, GArray *samples, u64 watermark);
