#include "record/live_source.h"

#include "base/os/thread.h"
#include "kernel/clock.h"
#include "kernel/priority.h"
#include "perfdata/pack.h"
#include "record/off_cpu/switch_coverage.h"
#include "record/side_band/synthesize.h"

#define HEARTBEAT_INTERVAL (20 * NS_PER_MS)
#define THREAD_ROUND_INTERVAL (50 * NS_PER_MS)

bool live_source_open(LiveSource *source, const MeasurementOptions *measurement, GPtrArray *specs,
                      RingReaderOptions options, GError **error)
{
    return measurement_open(&source->measurement, measurement, error) &&
           ring_reader_open(&source->reader, &source->measurement, specs, options, error);
}

void live_source_close(LiveSource *source)
{
    if (source->has_thread) {
        record_queue_stop(source->queue);
        pthread_join(source->thread, NULL);
    }
    g_clear_pointer(&source->queue, record_queue_free);
    ring_reader_close(&source->reader);
    measurement_close(&source->measurement);
}

void live_source_synthesize(LiveSource *source, GByteArray *out, GByteArray *side_band)
{
    const Measurement *measurement = &source->measurement;
    RingReader *reader = &source->reader;
    const Event *first = reader->specs->pdata[0];
    if (reader->kernel_code)
        kernel_code_synthesize(reader->kernel_code, out);
    if (reader->cgroups)
        cgroup_names_synthesize(reader->cgroups, out);
    if (measurement->target.kind == TARGET_COMMAND && !measurement->has_started) {
        const pid_t pid = measurement->workload.pid;
        pack_comm(out, first, &(CommRecord){.pid = pid, .tid = pid, .name = "perf-exec"});
        synthesize_namespaces(pid, pid, first, out);
        return;
    }
    g_autoptr(InternTable) build_ids = synthesize_build_ids_new();
    /* A child forked before the tracking event started has the events, but no FORK record. */
    g_autoptr(GArray) pids = measurement->has_started ? target_processes_list(reader->targets)
                                                      : target_processes_search(reader->targets);
    FOR_EACH(pid_t, pid, pids) {
        if (!(reader->unsynthesized & SYNTH_MAPPINGS))
            synthesize_process(*pid, first, build_ids, out);
        else if (!(reader->unsynthesized & SYNTH_TASKS))
            synthesize_threads(*pid, first, out);
        if (source->queue)
            ring_reader_drain(reader, source->queue);
        else
            ring_reader_drain_side_band(reader, side_band);
    }
}

bool live_source_read_round(LiveSource *source, u64 deadline)
{
    Measurement *measurement = &source->measurement;
    RingReader *reader = &source->reader;
    const u64 interval = MIN(ring_reader_interval(reader),
                             source->sends_heartbeats ? HEARTBEAT_INTERVAL : NO_DEADLINE);
    const bool goes_on = measurement_wait(
        measurement, MIN(deadline, measurement_clock(measurement) + interval), reader->rings);
    switch_coverage_note(reader);
    const Event *first = reader->specs->pdata[0];
    if (source->sends_heartbeats)
        pack_heartbeat(reader->notes, first,
                       clock_now(first->attr.flags & ATTR_USE_CLOCKID ? first->attr.clockid
                                                                      : CLOCK_MONOTONIC));
    return goes_on && ring_reader_drain(reader, source->queue);
}

static void *read_rounds(void *argument)
{
    LiveSource *source = argument;
    Measurement *measurement = &source->measurement;
    priority_shorten_slice();
    while (live_source_read_round(source, measurement_clock(measurement) + THREAD_ROUND_INTERVAL))
        continue;
    measurement_end(measurement, MEASUREMENT_STOPPED);
    ring_reader_drain_all(&source->reader, source->queue);
    source->state = measurement->state;
    return NULL;
}

bool live_source_start_thread(LiveSource *source, GByteArray *synthesized, GError **error)
{
    source->queue = record_queue_new(source->reader.groups.count);
    source->reader.drains_overwritten = true;
    source->reader.buffers_side_band = false;
    live_source_synthesize(source, synthesized, NULL);
    if (!measurement_start(&source->measurement, error))
        return false;
    record_queue_enforce_limit(source->queue);
    const int cause = thread_start(&source->thread, read_rounds, source);
    source->has_thread = cause == 0;
    return source->has_thread ||
           fail(error, error_kind(cause), "cannot start a thread: %s", g_strerror(cause));
}

MeasurementState live_source_take(LiveSource *source, RecordBatch *batch)
{
    /* Once the thread has ended, nothing else reads the signals. */
    if (source->state != MEASUREMENT_RUNNING && signals_take(&source->measurement.signals).to_stop)
        source->state = MEASUREMENT_INTERRUPTED;
    const MeasurementState state = source->state;
    record_queue_take(source->queue, 0, batch);
    return state;
}
