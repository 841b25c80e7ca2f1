/* Records as they happen. A thread drains the rings, so that a busy screen loses none. */
#pragma once

#include "record/attrs/sampling.h"
#include "record/ring_reader.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    MeasurementOptions measurement;
    SamplingOptions sampling;
    u64 ring_size; /* 0: not given */
} FeedOptions;

typedef struct {
    Measurement measurement;
    RingReader reader; /* but for its header, the thread's own */
    RecordQueue *queue;
    GByteArray *present; /* records of what was running already */
    GByteArray *taken;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_to_stop;
    _Atomic MeasurementState state;
} Feed;

/* The events have been through sampling_configure. Close it, whether or not this succeeds. */
bool feed_open(Feed *feed, const FeedOptions *options, GPtrArray *specs, GError **error);
void feed_close(Feed *feed);

/* What has come since the last call, valid until the next. It does not wait. If the state is not
 * MEASUREMENT_GOING, there will be no more. */
Bytes feed_take(Feed *feed, MeasurementState *state);
