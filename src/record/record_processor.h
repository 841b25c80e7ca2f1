/* Converts the kernel's records into those of one file: unwinds stacks, converts context switches
 * into off-CPU samples, and caches the binaries that are hit. It runs on the FileSink's thread. */
#pragma once

#include "perfdata/io/writer.h"
#include "record/off_cpu/wait_tracker.h"
#include "record/side_band/live_processes.h"
#include "record/stack_tops.h"

typedef struct {
    const Header *raw;       /* the events as the kernel has them */
    const GPtrArray *stored; /* the events as the file has them */
    StackTops *tops;
    WaitTracker *waits; /* NULL without --off-cpu; shared by all the files */
    HeldBinariesOptions binaries;
} ProcessorOptions;

/* A frame may have a context marker before it. */
enum { WORDS_PER_FRAME = 2 };

typedef struct RecordProcessor {
    ProcessorOptions options;
    bool rewrites;         /* the output is much smaller than the input */
    GError *cache_warning; /* set by record_processor_finish */
    LiveProcesses processes;
    GBytes *synthesized;             /* NULL after the first run */
    struct RecordProcessor *earlier; /* the previous file's; NULL after the first run */
    SampleOutput out;
    u64 marked, released; /* the latest times at the ends of the last two rounds */
    Frame frames[STACK_CAPACITY];
    u64 addresses[STACK_CAPACITY];
    u64 chain[WORDS_PER_FRAME * STACK_CAPACITY];
} RecordProcessor;

/* `synthesized` are the records that the file starts with. Takes ownership of `earlier`, the
 * previous file's processor or NULL. */
RecordProcessor *record_processor_new(const ProcessorOptions *options, Bytes synthesized,
                                      RecordProcessor *earlier);
void record_processor_free(RecordProcessor *processor);

/* Every mapping that a sample needs must be in `records` or in an earlier call's. Returns the
 * records to write, which are valid until the next call. */
Bytes record_processor_run(RecordProcessor *processor, GByteArray *records);

/* Whether FINISHED_ROUND may be written now. Off-CPU samples are written some time after they
 * end. */
bool record_processor_end_round(RecordProcessor *processor);

/* Returns the last records of a file that ends at `time`. */
Bytes record_processor_flush(RecordProcessor *processor, u64 time);

/* Finishes the file, and caches what is left to cache. */
bool record_processor_finish(RecordProcessor *processor, Writer *writer, GError **error);
