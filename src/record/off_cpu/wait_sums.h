/* --off-cpu-thresh: the short waits that differ only in their times are written as one sample, with
 * the sum of their lengths and the end of the last. */
#pragma once

#include "base/intern.h"
#include "perfdata/event.h"

/* Starts zeroed. */
typedef struct {
    InternTable *table; /* NULL if there are none */
    u64 earliest;       /* no sum ends before this */
} WaitSums;

/* Moves the last record of `records`, a sample that starts at `start`, into the sums. */
void wait_sums_take(WaitSums *sums, const Attr *attr, GByteArray *records, guint start);

/* Appends a sample for each sum, and forgets them. */
void wait_sums_write(WaitSums *sums, GByteArray *out);
void wait_sums_clear(WaitSums *sums);
