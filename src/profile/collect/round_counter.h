/* Counts each round of a live source's samples into a table, on the threads of a pool. */
#pragma once

#include "profile/collect/tally_table.h"
#include "record/side_band/live_processes.h"

/* Covers the time between the last two refreshes. */
typedef struct {
    u64 ns, samples, kernel_samples, exact_samples, lost;
    u64 divisor;              /* the most by which the recorder lowered the rate; or 0 */
    double throttled_percent; /* an estimate */
} SampleRate;

typedef struct RoundCounter RoundCounter;

RoundCounter *round_counter_new(Session *session, const LiveProcesses *processes,
                                TallyTable *tallies);
void round_counter_free(RoundCounter *round);

/* Between these two, the caller may only read the batch. Without `counts`, the samples are only
 * followed, as later ones may depend on them. */
void round_counter_start(RoundCounter *round, const RecordBatch *batch, bool counts);
void round_counter_finish(RoundCounter *round);

/* Adds the samples since the last call to `rate`. Returns the oldest one's time, or UINT64_MAX. */
u64 round_counter_take(RoundCounter *round, SampleRate *rate);
