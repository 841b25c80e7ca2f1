#include "record/recorder.h"

#include "events/tracepoint/tracing_data.h"
#include "kernel/clock.h"
#include "kernel/priority.h"
#include "perfdata/pack.h"
#include "record/attrs/stored_events.h"
#include "record/auxtrace/trace_info.h"
#include "record/host_features.h"
#include "record/kcore_copy.h"
#include "record/off_cpu/switch_coverage.h"
#include "record/off_cpu/wait_events.h"
#include "record/switch_trigger.h"
#include "record/target_usage.h"

static bool overwrites(const Recorder *recorder)
{
    FOR_EACH_POINTER(Event, event, recorder->events->specs)
        if (event->attr.flags & ATTR_WRITE_BACKWARD)
            return true;
    return false;
}

static bool has_traces(const Recorder *recorder)
{
    return recorder->source.reader.aux.kind;
}

static bool prefix_write_error(const Recorder *recorder, GError **error)
{
    g_prefix_error(error, "cannot write %s: ", recorder->destination.file.path);
    return false;
}

static HeldBinariesOptions held_binaries_options(Recorder *recorder)
{
    const RecordOptions *options = recorder->options;
    const Destination *destination = &recorder->destination;
    const bool lists = !options->sampling.omits_build_ids;
    const bool is_kept = destination->file.is_regular || destination->form == FORM_PIPE;
    return (HeldBinariesOptions){.cache = {.lists_build_ids = lists && destination->file.is_regular,
                                           .caches = lists && is_kept && !options->skips_cache,
                                           .cache_limit = options->cache_limit,
                                           .began_at = recorder->began_at},
                                 .has_late_samples = overwrites(recorder),
                                 .has_unseen_samples =
                                     has_traces(recorder) || options->lists_all_binaries,
                                 .containers = recorder->source.reader.containers,
                                 .fresh_file_at = &recorder->source.reader.fresh_file_at};
}

static bool needs_processor(Recorder *recorder)
{
    const CacheOptions cache = held_binaries_options(recorder).cache;
    return events_need_unwinding(recorder->events->specs) || recorder->options->sampling.off_cpu ||
           recorder->options->needs_sample_times || cache.lists_build_ids || cache.caches;
}

static void start_sink(Recorder *recorder, Bytes synthesized)
{
    RingReader *reader = &recorder->source.reader;
    const u64 limit = recorder->options->max_size;
    const ProcessorOptions processing = {.unwinding = {.raw = &reader->header,
                                                       .stored = recorder->stored,
                                                       .tops = &reader->tops,
                                                       .waits = recorder->waits,
                                                       .kernel_names = recorder->kernel_names,
                                                       .clock = recorder->options->sampling.clock},
                                         .binaries = held_binaries_options(recorder),
                                         .groups = reader->groups.count};
    if (needs_processor(recorder))
        recorder->processor = record_processor_new(&processing, synthesized, recorder->processor);
    recorder->source.queue = recorder->source.queue ?: record_queue_new(reader->groups.count);
    recorder->sink = (FileSink){
        .queue = recorder->source.queue,
        .writer = recorder->writer,
        .processor = recorder->processor,
        .side_band = reader->buffers_side_band
                         ? side_band_buffer_new(reader->specs->pdata[0], synthesized)
                         : NULL,
        .header = &reader->header,
        .stats = &recorder->stats,
        .most_bytes = limit ? saturating_subtract(limit, recorder->size) : UINT64_MAX,
        /* Samples stay in an overwritten ring buffer for longer than FINISHED_ROUND would allow. */
        .marks_rounds = !overwrites(recorder),
        .has_traces = has_traces(recorder)};
    file_sink_start(&recorder->sink);
}

static bool keeps_whole_run(const Recorder *recorder)
{
    const MeasurementOptions *measurement = &recorder->options->measurement;
    return !measurement->delay.starts_off && !measurement->control && !measurement->target.cpus &&
           recorder->source.measurement.target.inherits && !overwrites(recorder) &&
           !rotation_is_on(&recorder->options->rotation);
}

static TargetUsage read_usage(const Recorder *recorder)
{
    g_autoptr(GArray) unrecorded =
        target_processes_earlier_children(recorder->source.reader.targets);
    TargetUsage usage = target_usage_read(&recorder->source.measurement, unrecorded);
    usage.cpu_time = keeps_whole_run(recorder) ? usage.cpu_time : 0;
    return usage;
}

static bool begin_file(Recorder *recorder, GByteArray *synthesized, const GByteArray *side_band,
                       GError **error)
{
    const RecordOptions *options = recorder->options;
    g_clear_pointer(&recorder->writer, writer_free);
    Writer *writer = recorder->writer =
        writer_new(recorder->destination.file.fd, recorder->destination.form, recorder->stored,
                   options->compression_level);
    host_features_add(writer, options->command_line, recorder->events->sources.pmus);
    const RingReader *reader = &recorder->source.reader;
    if (!has_traces(recorder))
        host_features_add_clock(writer, options->sampling.clock);
    else if (!trace_info_add(&reader->aux, reader->rings, writer, synthesized, error))
        return false;
    if (recorder->tracing_data)
        writer_set_feature(writer, FEATURE_TRACING_DATA, g_bytes_ref(recorder->tracing_data));
    if (options->sampling.branches)
        writer_set_feature(writer, FEATURE_BRANCH_STACK, g_bytes_new(NULL, 0));
    pack_marker(synthesized, RECORD_FINISHED_INIT);
    pack_bytes(synthesized, side_band->data, side_band->len);
    if (!writer_begin(writer, error) || !writer_add_plain(writer, bytes_in(synthesized), error))
        return prefix_write_error(recorder, error);
    recorder->usage_before = read_usage(recorder);
    start_sink(recorder, bytes_in(synthesized));
    return true;
}

/* If another file is to follow, its records gather in `next` while this one is finished. */
static bool close_sink(Recorder *recorder, RecordQueue *next, GError **error)
{
    LiveSource *source = &recorder->source;
    RecordQueue *queue = source->queue;
    const u64 ended_at = clock_now(recorder->options->sampling.clock);
    ring_reader_drain_all(&source->reader, queue);
    source->reader.side_band_copy = NULL;
    source->queue = next;
    const TargetUsage usage = target_usage_since(read_usage(recorder), &recorder->usage_before);
    recorder->unrecorded_time += usage.unrecorded_time;
    file_sink_finish(&recorder->sink, ended_at, usage);
    while (next && !record_queue_has_stopped(queue) && record_queue_load(next) < 1 &&
           live_source_read_round(source, measurement_clock(&source->measurement) + NS_PER_MS))
        continue;
    const bool is_written = file_sink_close(&recorder->sink, error);
    record_queue_free(queue);
    return is_written;
}

static bool finish_file(Recorder *recorder, RecordQueue *next, GError **error)
{
    const RecordOptions *options = recorder->options;
    if (!close_sink(recorder, next, error))
        return prefix_write_error(recorder, error);
    const GError *cache_error = recorder->processor ? recorder->processor->cache_warning : NULL;
    if (cache_error && !recorder->has_cache_failed)
        options->measurement.warn("warning: %s", cache_error->message);
    recorder->has_cache_failed |= cache_error != NULL;
    if (recorder->hit_binaries && recorder->processor)
        held_binaries_list_hit(recorder->processor->processes.binaries, recorder->hit_binaries);
    recorder->size += writer_file_size(recorder->writer);
    recorder->final_path = options->path;
    if (!rotation_is_on(&options->rotation) && !options->timestamps_name)
        return true;
    recorder->final_path =
        rotation_retire(&recorder->rotation, destination_path(&recorder->destination),
                        options->rotation.most_files, error);
    if (recorder->final_path && rotation_is_on(&options->rotation) && options->print_file_name)
        options->print_file_name(recorder->final_path);
    return recorder->final_path;
}

static bool is_near_limit(const Recorder *recorder, u64 margin)
{
    const u64 limit = recorder->options->max_size;
    return limit && recorder->size + margin >= limit;
}

static bool open_destination(Recorder *recorder, const char *path, GError **error)
{
    return destination_create_any(&recorder->destination, path,
                                  recorder->options->output_flags | OUTPUT_GROWS,
                                  recorder->options->copies_kcore, error);
}

/* Synthesize before ending the old file, so that every process with samples in the new one is
 * described. */
static bool switch_file(Recorder *recorder, u64 size_at_start, GError **error)
{
    g_autoptr(GByteArray) synthesized = g_byte_array_new();
    g_autoptr(GByteArray) side_band = recorder->source.reader.side_band_copy = g_byte_array_new();
    live_source_synthesize(&recorder->source, synthesized, side_band);
    if (!finish_file(recorder, record_queue_new(recorder->source.reader.groups.count), error))
        return false;
    /* Do not start a file that has no room for samples: it might push out one that has some. */
    if (is_near_limit(recorder, 2 * size_at_start))
        return true;
    g_autofree char *path = g_strdup(recorder->destination.file.path);
    destination_clear(&recorder->destination);
    return open_destination(recorder, path, error) &&
           begin_file(recorder, synthesized, side_band, error) &&
           destination_publish(&recorder->destination, error);
}

static bool is_due_to_switch(Recorder *recorder, u64 size_at_start, u64 *switch_at)
{
    const RotationOptions *rotation = &recorder->options->rotation;
    const u64 now = measurement_clock(&recorder->source.measurement),
              size = file_sink_size(&recorder->sink);
    const bool is_asked = recorder->source.measurement.wants_snapshot && rotation_is_on(rotation),
               is_time = now >= *switch_at;
    recorder->source.measurement.wants_snapshot = false;
    if (is_time)
        *switch_at = (now / rotation->interval + 1) * rotation->interval;
    /* If the records that a file starts with take over half of the limit, they do not count. */
    const u64 limit = rotation->size + (size_at_start > rotation->size / 2 ? size_at_start : 0);
    return is_asked || is_time || (rotation->size && size >= limit);
}

static void take_snapshot_if_due(Recorder *recorder, bool is_end)
{
    const AuxOptions *trace = &recorder->options->sampling.trace;
    LiveSource *source = &recorder->source;
    if (trace->takes_snapshots &&
        (source->measurement.wants_snapshot || (is_end && trace->takes_last_snapshot)))
        ring_reader_take_snapshot(&source->reader, source->queue);
}

static bool record_until_end(Recorder *recorder, GError **error)
{
    const RecordOptions *options = recorder->options;
    Measurement *measurement = &recorder->source.measurement;
    priority_shorten_slice();
    switch_coverage_note(&recorder->source.reader);
    u64 switch_at = options->rotation.interval ?: NO_DEADLINE,
        size_at_start = file_sink_size(&recorder->sink);
    while (live_source_read_round(&recorder->source, switch_at) &&
           !file_sink_is_full(&recorder->sink) &&
           !(options->reader_is_done && *options->reader_is_done)) {
        take_snapshot_if_due(recorder, false);
        if (!is_due_to_switch(recorder, size_at_start, &switch_at))
            continue;
        if (!switch_file(recorder, size_at_start, error))
            return false;
        if (!recorder->sink.queue)
            break;
        size_at_start = file_sink_size(&recorder->sink);
    }
    measurement_end(measurement, MEASUREMENT_STOPPED);
    switch_trigger_close(&recorder->switch_trigger);
    /* Ctrl-C must still work if the pipe's reader has stopped reading. */
    if (recorder->destination.form == FORM_PIPE && measurement->state == MEASUREMENT_INTERRUPTED)
        signals_release(&measurement->signals);
    const bool has_open_file = recorder->sink.queue;
    if (has_open_file)
        take_snapshot_if_due(recorder, true);
    if (has_open_file && !finish_file(recorder, NULL, error))
        return false;
    /* The ring reader counts every loss, including those that had no room for a LOST record. */
    recorder->stats.lost_samples = recorder->source.reader.lost_samples;
    recorder->stats.lost_side_band = recorder->source.reader.lost_side_band;
    recorder->stats.last_rate_limit = sampling_frequency_limit();
    if (!has_open_file || is_near_limit(recorder, 0))
        options->measurement.warn("stopped, as the recording has reached --max-size");
    return true;
}

static bool check_destination(const Recorder *recorder, GError **error)
{
    const RecordOptions *options = recorder->options;
    return recorder->destination.file.is_regular ||
           !(rotation_is_on(&options->rotation) || options->timestamps_name) ||
           fail(error, ERROR_INVALID,
                "%s cannot be renamed or switched, as it is not a file (give -o one)",
                recorder->destination.file.path);
}

static bool samples_switches(const GPtrArray *specs)
{
    FOR_EACH_POINTER(EventSpec, spec, specs)
        if (spec->wait == WAIT_ASLEEP && !attr_is_dummy(&spec->event.attr))
            return true;
    return false;
}

/* The tracking event starts before /proc is read, and the other events after, so that no mapping is
 * missed. */
static bool begin(Recorder *recorder, GError **error)
{
    const RecordOptions *options = recorder->options;
    GPtrArray *specs = recorder->events->specs;
    const RingReaderOptions reader = {.sampling = &options->sampling,
                                      .grouping = options->grouping,
                                      .ring_size = options->ring_size,
                                      .wakes_on_side_band = needs_processor(recorder)};
    if (!live_source_open(&recorder->source, &options->measurement, specs, reader, error))
        return false;
    /* After the workload's fork, as its peak memory starts from the recorder's size. */
    if (options->sampling.off_cpu)
        recorder->kernel_names = kernel_names_new(samples_switches(specs));
    record_stats_init(&recorder->stats, specs->len);
    recorder->stats.first_rate_limit = sampling_frequency_limit();
    recorder->stored = stored_events_new(specs, &options->sampling);
    const int tracefs = recorder->events->sources.tracefs;
    if (options->sampling.off_cpu)
        recorder->waits = wait_tracker_new(
            recorder->stored, wait_events_wakeups(recorder->source.reader.switches, tracefs),
            options->sampling.wait_threshold);
    recorder->tracing_data = tracing_data_collect(specs, tracefs);

    g_autoptr(GByteArray) synthesized = g_byte_array_new();
    g_autoptr(GByteArray) side_band = g_byte_array_new();
    live_source_synthesize(&recorder->source, synthesized, side_band);
    return begin_file(recorder, synthesized, side_band, error) &&
           (!options->switch_events ||
            switch_trigger_open(&recorder->switch_trigger, options->switch_events,
                                &recorder->source.measurement, error));
}

bool recorder_run(Recorder *recorder, const RecordOptions *options, EventList *events,
                  GError **error)
{
    *recorder = (Recorder){.options = options,
                           .events = events,
                           .began_at = clock_now(CLOCK_REALTIME),
                           .source.sends_heartbeats = options->reader_is_done};
    if (options->notes_hit_binaries)
        recorder->hit_binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    /* Open the destination before signals are blocked, since opening a FIFO waits for its
     * reader. */
    return open_destination(recorder, options->path, error) && check_destination(recorder, error) &&
           begin(recorder, error) &&
           /* Opening the events may have patched the kernel's code. */
           (!options->copies_kcore || kcore_copy_write(recorder->destination.staging, error)) &&
           measurement_start(&recorder->source.measurement, error) &&
           destination_publish(&recorder->destination, error) && record_until_end(recorder, error);
}

void recorder_clear(Recorder *recorder)
{
    switch_trigger_close(&recorder->switch_trigger);
    if (recorder->sink.queue)
        file_sink_close(&recorder->sink, NULL);
    g_clear_pointer(&recorder->processor, record_processor_free);
    g_clear_pointer(&recorder->waits, wait_tracker_free);
    g_clear_pointer(&recorder->kernel_names, kernel_names_free);
    g_clear_pointer(&recorder->writer, writer_free);
    g_clear_pointer(&recorder->stored, g_ptr_array_unref);
    record_stats_clear(&recorder->stats);
    destination_clear(&recorder->destination);
    g_clear_pointer(&recorder->hit_binaries, g_hash_table_unref);
    live_source_close(&recorder->source);
    rotation_clear(&recorder->rotation);
    g_bytes_unref(recorder->tracing_data);
}
