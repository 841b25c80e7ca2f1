/* `mem record` and `c2c record`, which differ only in their letters. */
#pragma once

#include "commands/record/record.h"
#include "record/attrs/memory_events.h"

typedef struct {
    RecordSettings record; /* first, so that record's options apply */
    MemoryRequest request;
} MemoryRecordSettings;

extern const Option mem_record_options[], c2c_record_options[];

/* "load", "store" or both, as a MemoryRequest has them. */
OptionParser option_operations;

bool memory_record_run(Invocation *invocation, GError **error);
