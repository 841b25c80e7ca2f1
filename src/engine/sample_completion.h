/* Completes the samples that depend on other records, and so need time order: those with counter
 * values (PERF_SAMPLE_READ), and those with deferred call chains. */
#pragma once

#include "engine/batch.h"
#include "events/record_stats.h"

/* Records in time order, with references to the blocks that they point into. */
typedef struct {
    GArray *records;
    GPtrArray *blocks;
} RecordRun;

RecordRun record_run_new(void);
void record_run_empty(RecordRun *run);
void record_run_clear(RecordRun *run);

typedef struct SampleCompleter SampleCompleter;

/* Whether the recording has such samples. */
bool sample_completion_is_needed(const Header *header);

SampleCompleter *sample_completer_new(const Header *header, RecordStats *stats);
void sample_completer_free(SampleCompleter *completer);

/* Adds the record itself, or a sample for each counter that advanced, or nothing while the sample
 * waits for its chain. */
void sample_completer_add(SampleCompleter *completer, const TimedRecord *timed, RecordRun *run);
/* Adds the samples whose chains never came. */
void sample_completer_finish(SampleCompleter *completer, RecordRun *run);
