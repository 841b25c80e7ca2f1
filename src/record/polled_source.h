/*
 * Live records for a caller that can have no LiveSource, since it may not fork, take signals or
 * start a thread: libperch, and `perch test` on its own thread. The caller drains the ring buffers
 * itself, and gets no side-band records.
 */
#pragma once

#include "kernel/open_events.h"
#include "kernel/ring_set.h"
#include "perfdata/header.h"

typedef struct {
    Record record;
    const Event *event; /* the header's copy, which has the index of its EventSpec */
    u64 time;
} PolledRecord;

/* Starts zeroed. */
typedef struct {
    Counters counters;
    GArray *rings; /* NULL until they are mapped */
    Header header;
    GByteArray *bytes;
    GArray *records; /* PolledRecord: those in `bytes`, in time order */
    guint next;
} PolledSource;

/* Opens the events, disabled. A caller may fill in `counters` itself instead. */
bool polled_source_open(PolledSource *source, const OpenRequest *request,
                        const TargetOptions *target, GError **error);
/* Maps the ring buffers. `sizes` is set to the sizes that could be locked. */
bool polled_source_map(PolledSource *source, const GPtrArray *specs, RingSizes *sizes,
                       GError **error);
void polled_source_clear(PolledSource *source);

/* The next record, valid until the next call; NULL if the ring buffers are empty. Records that
 * were drained together come in time order. */
const PolledRecord *polled_source_next(PolledSource *source);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PolledSource, polled_source_clear)
