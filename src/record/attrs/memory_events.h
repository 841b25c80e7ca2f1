/* The events that sample memory accesses on this machine, as `mem` and `c2c` choose them. */
#pragma once

#include "events/selection.h"
#include "record/attrs/sampling.h"

typedef struct {
    u64 operations;    /* SOURCE_READS, SOURCE_WRITES, or 0 for both */
    u64 least_latency; /* 0: the default */
} MemoryRequest;

/* Its strings are interned. */
typedef struct {
    const char *tag; /* what -e calls it */
    u64 operations;
    const char *events; /* as record's -e takes them */
} MemoryEvent;

GArray *memory_events_available(const MemoryRequest *request, const Selection *selection);

/*
 * Replaces the tags in a selection with their events, or adds the default events if it has none,
 * and sets the sample fields that they need. Unless it is a dry run, falls back to the estimate if
 * the kernel refuses the hardware event.
 */
bool memory_events_choose(const MemoryRequest *request, bool is_dry_run, Selection *selection,
                          SamplingOptions *sampling, MessageFunction *warn, GError **error);
