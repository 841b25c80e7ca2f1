/* The histogram of `ftrace latency`, whose buckets the user chooses. */
#pragma once

#include "base/stats.h"
#include "ui/table/table_output.h"

typedef struct {
    bool in_nanoseconds; /* otherwise the unit is a microsecond */
    u64 width;           /* 0: each is twice as wide as the one before */
    u64 least, most;     /* in that unit; 0 if not given */
    bool hides_empty;
} BucketOptions;

typedef struct {
    const BucketOptions *options;
    GArray *buckets;
    Stats stats;
    u64 lost; /* events */
} FtraceHistogram;

/* Clear it even if this fails. */
bool ftrace_histogram_init(FtraceHistogram *histogram, const BucketOptions *options,
                           GError **error);
void ftrace_histogram_clear(FtraceHistogram *histogram);
void ftrace_histogram_add(FtraceHistogram *histogram, u64 ns);
void ftrace_histogram_write(const FtraceHistogram *histogram, TableOutput *output);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FtraceHistogram, ftrace_histogram_clear)
