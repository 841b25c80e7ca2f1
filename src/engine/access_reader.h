/* Finds the memory that a sample accessed, from the hardware's data or else by estimate. Each
 * worker has one. */
#pragma once

#include "base/intern.h"
#include "fields/memory_access.h"
#include "unwind/stack_reader.h"

/* A zeroed AccessReader is valid. */
typedef struct {
    bool guesses_previous;
    struct InstructionReader *instructions;
    InternTable *rules;            /* by frame */
    InternTable *mapping_contexts; /* by mapping */
} AccessReader;

void access_reader_clear(AccessReader *reader);

/* `stacks` must have entered the sample's thread. `own` is the sample's frame, and is moved to the
 * instruction that made the access. */
void access_reader_read(AccessReader *reader, StackReader *stacks, const Event *event,
                        const Sample *sample, Frame *own, Access *access);

/* `operations` is SOURCE_READS or SOURCE_WRITES, or 0 for both. An estimated sample with no access,
 * or an unknown one, is kept so that it counts in the totals. */
bool access_is_wanted(const Access *access, const Event *event, u64 operations);
