/* Measures a function of perch's own, with the event code that `record` and `stat` use. */
#pragma once

#include "record/attrs/sampling.h"

typedef struct {
    const char *event;
    const SamplingOptions *sampling; /* NULL: only count */
    const char *cgroup;
    bool of_whole_cpus;
    void (*work)(void);
} SelfMeasurement;

typedef enum {
    SEEN_ANY,
    SEEN_IN_KERNEL,
    SEEN_WITH_STACK_COPY,
    SEEN_WITH_BRANCHES,
    SEEN_EXACT,
    SEEN_KIND_COUNT
} Seen;

/* Only samples of the calling thread are counted. */
typedef struct {
    u64 count;
    u64 samples[SEEN_KIND_COUNT];
    size_t ring_size;
} SelfMeasurementResult;

bool self_measurement_run(const SelfMeasurement *test, SelfMeasurementResult *result,
                          GError **error);
