/* The private part of a perch_stream. */
#pragma once

#include "events/parse/parse.h"
#include "libperch/record.h"
#include "record/polled_source.h"

struct perch_stream {
    EventList events;
    PolledSource source;
    int poller;
    guint live; /* how many of its descriptors have threads that still run */
    GBytes *tracing_data;
    TraceFormats *formats;

    Sample sample;
    CurrentRecord current;
};

perch_stream *stream_new(void);
/* Maps the ring buffers and enables the events. The counters must be open, and disabled. */
bool stream_start(perch_stream *stream, GError **error);
