/* Converts the kernel's records into those of one file: unwinds stacks, converts context switches
 * into off-CPU samples, and caches the binaries that are hit. It runs on the FileSink's thread,
 * and shares out the samples of groups of CPUs among a pool of unwinders. */
#pragma once

#include "perfdata/io/writer.h"
#include "record/part_unwinder.h"
#include "record/side_band/live_processes.h"

typedef struct {
    UnwinderOptions unwinding;
    HeldBinariesOptions binaries;
    unsigned groups; /* of CPUs, each of which gets an unwinder */
} ProcessorOptions;

typedef struct RecordProcessor {
    WaitTracker *waits;
    bool rewrites;         /* the output is much smaller than the input */
    GError *cache_warning; /* set by record_processor_finish */
    LiveProcesses processes;
    GBytes *synthesized;             /* NULL after the first run */
    struct RecordProcessor *earlier; /* the previous file's; NULL after the first run */
    GPtrArray *unwinders;            /* one for each worker of the pool */
    GArray *unwound;                 /* an UnwoundPart for each part of the last batch */
    SampleOutput out;                /* the processor's own records, and the times of all samples */
    GArray *pieces;                  /* Bytes: what the last run returned */
    u64 marked, released;            /* the latest times at the ends of the last two rounds */
} RecordProcessor;

/* `synthesized` are the records that the file starts with. Takes ownership of `earlier`, the
 * previous file's processor or NULL. */
RecordProcessor *record_processor_new(const ProcessorOptions *options, Bytes synthesized,
                                      RecordProcessor *earlier);
void record_processor_free(RecordProcessor *processor);

/* Every mapping that a sample needs must be in `batch` or in an earlier call's. Returns the
 * records to write, as an array of Bytes, which are valid until the next call. */
const GArray *record_processor_run(RecordProcessor *processor, const RecordBatch *batch);

/* Whether FINISHED_ROUND may be written now. Off-CPU samples are written some time after they
 * end. */
bool record_processor_end_round(RecordProcessor *processor);

/* Returns the last records of a file that ends at `time`. */
Bytes record_processor_flush(RecordProcessor *processor, u64 time);

/* Finishes the file, and caches what is left to cache. */
bool record_processor_finish(RecordProcessor *processor, Writer *writer, GError **error);
