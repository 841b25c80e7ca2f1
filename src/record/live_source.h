/*
 * The source of live records for every command: a measurement, the reader of its ring buffers, and
 * the queue that the reader fills. The queue has one consumer:
 *
 *   a FileSink     writes a file for `record`, or a pipe for `trace`, `lock` and `kvm`
 *   a LiveProfile  counts the samples for `top`
 */
#pragma once

#include "record/rings/ring_reader.h"

#include <pthread.h>

typedef struct {
    Measurement measurement;
    RingReader reader;
    RecordQueue *queue;    /* NULL until there is a consumer */
    bool sends_heartbeats; /* rounds are short, and each has a record that gives the time */

    /* For live_source_start_thread. */
    pthread_t thread;
    bool has_thread;
    _Atomic MeasurementState state;
} LiveSource;

/* Opens the events, which have been through sampling_configure, and leaves them disabled. The
 * source must be zeroed. Close it even if this fails. */
bool live_source_open(LiveSource *source, const MeasurementOptions *measurement, GPtrArray *specs,
                      RingReaderOptions options, GError **error);
void live_source_close(LiveSource *source);

/* Appends records for the kernel's code and the processes that are already running. Reading /proc
 * is slow, so the ring buffers are drained meanwhile: into the queue, or if there is none yet, the
 * side-band records alone into `side_band`. */
void live_source_synthesize(LiveSource *source, GByteArray *out, GByteArray *side_band);

/* Waits for records, at most until measurement_clock reaches `deadline`, and queues one round.
 * False once the measurement has ended or the consumer has stopped. */
bool live_source_read_round(LiveSource *source, u64 deadline);

/* For a consumer that keeps the calling thread. Synthesizes into `synthesized`, starts the
 * measurement, and reads rounds on a new thread. */
bool live_source_start_thread(LiveSource *source, GByteArray *synthesized, GError **error);
/* Replaces the contents of `batch` with what that thread has queued, without waiting. Unless the
 * result is MEASUREMENT_RUNNING, these records are the last. */
MeasurementState live_source_take(LiveSource *source, RecordBatch *batch);
