/* What lies behind a perch_stream. */
#pragma once

#include "events/parse/parse.h"
#include "kernel/counters.h"
#include "libperch/record.h"

struct perch_stream {
    EventList events;
    Counters counters;
    GArray *rings;
    int poller;
    guint live; /* how many of its descriptors have threads that still run */
    InternTable *specs_by_id;
    GBytes *tracing_data;
    TraceFormats *formats;

    GByteArray *drained;
    GArray *arrivals; /* what is in those bytes, in time order */
    guint taken;
    Sample sample;
    RecordInHand hand;
};

perch_stream *stream_new(void);
/* For when its counters are open, and stopped. */
bool stream_start(perch_stream *stream, GError **error);
