/* One thread's means of finding what memory a sample touched, whether or not hardware said. */
#pragma once

#include "base/intern.h"
#include "fields/memory_access.h"
#include "unwind/stack_reader.h"

/* Zeroed, it is ready. */
typedef struct {
    bool guesses_previous;
    struct InstructionReader *instructions;
    InternTable *rules;        /* by frame */
    InternTable *surroundings; /* by mapping */
} AccessReader;

void access_reader_clear(AccessReader *reader);

/* `stacks` has entered the sample's thread. `own` is its frame, and becomes that of the access. */
void access_reader_read(AccessReader *reader, StackReader *stacks, const Event *event,
                        const Sample *sample, Frame *own, Access *access);

/* `operations` is SOURCE_READS or SOURCE_WRITES, or 0 for both. Time spent on no access, or on one
 * of which nothing is known, stays in an estimate's totals. */
bool access_is_wanted(const Access *access, const Event *event, u64 operations);
