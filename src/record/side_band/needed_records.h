/* Which side records it takes to name some samples, and whatever samples are still to come. */
#pragma once

#include "perfdata/record.h"

typedef struct {
    u64 time;
    u32 offset; /* of its bytes */
    bool is_needed;
    bool is_written; /* so that readers will have it, needed or not */
} SideBandRecord;

typedef struct {
    u64 time;
    i32 pid, tid;
} SampledThread;

/* Whether it is of a kind that can be judged. */
bool needed_records_handles(const Record *record);

/*
 * Sorts the SideRecords by time, and sets `is_needed`. All after `settled` are needed. `samples`
 * are ThreadMoments, and are used up. A fork is marked in `bytes` as inheriting no mappings if its
 * parent's are not kept for it.
 */
void needed_records_mark(GArray *records, u8 *bytes, GArray *samples, u64 watermark);
