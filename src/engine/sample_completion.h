/* Completes the samples that depend on other records, and so need time order: those with counter
 * values (PERF_SAMPLE_READ) or deferred call chains, and all with --stitch-lbr or --switch-on. */
#pragma once

#include "engine/batch.h"
#include "engine/session.h"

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
bool sample_completion_is_needed(const Session *session);

SampleCompleter *sample_completer_new(Session *session);
void sample_completer_free(SampleCompleter *completer);

/* Adds the record itself, or a sample for each counter that advanced, or nothing if the sample
 * waits for its chain or is switched off. */
void sample_completer_add(SampleCompleter *completer, const TimedRecord *timed, RecordRun *run);
/* Adds the samples whose chains never came. */
void sample_completer_finish(SampleCompleter *completer, RecordRun *run);
