/* `mem record` and `c2c record`, which differ only in their short options. */
#pragma once

#include "commands/record/record.h"
#include "record/attrs/memory_events.h"

typedef struct {
    RecordSettings record; /* first, so that record's options apply */
    MemoryRequest request;
} MemoryRecordSettings;

extern const Option mem_record_options[], c2c_record_options[];

/* Parses "load", "store" or both into MemoryRequest.operations. */
OptionParser option_operations;

bool memory_record_run(Invocation *invocation, GError **error);
