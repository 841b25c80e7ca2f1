/* From the kernel's records to those of one file: stacks are unwound, switches become waits, and
 * what is hit is kept. It runs behind the spool's queue. */
#pragma once

#include "perfdata/io/writer.h"
#include "record/off_cpu/wait_tracker.h"
#include "record/side_band/live_processes.h"
#include "record/stack_tops.h"

typedef struct {
    const Header *raw;       /* the events as the kernel has them */
    const GPtrArray *stored; /* and as the file does */
    StackTops *tops;
    WaitTracker *waits; /* NULL unless they are measured; they outlast the file */
    HeldBinariesOptions binaries;
} ProcessorOptions;

typedef struct RecordProcessor RecordProcessor;

/* `present` are the records that the file starts with. Takes over `earlier`, if any. */
RecordProcessor *record_processor_new(const ProcessorOptions *options, Bytes synthesized,
                                      RecordProcessor *earlier);
void record_processor_free(RecordProcessor *processor);

LiveProcesses *record_processor_processes(RecordProcessor *processor);

/* Whether what comes out is much smaller than what goes in. */
bool record_processor_rewrites(const RecordProcessor *processor);

/* Takes records whose samples have all their mappings among them or before them. Returns those for
 * the file, which last until the next call. */
Bytes record_processor_run(RecordProcessor *processor, GByteArray *records);

/* Whether the file may say that a round has ended. A wait is written only some time after it. */
bool record_processor_end_round(RecordProcessor *processor);

/* Returns the last records of a file that ends at `time`. */
Bytes record_processor_flush(RecordProcessor *processor, u64 time);

/* Finishes the file, and caches what is left to cache. */
bool record_processor_finish(RecordProcessor *processor, Writer *writer, GError **error);
