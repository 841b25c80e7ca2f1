#include "record/rings/ring_reader.h"

#include "kernel/clock.h"
#include "perfdata/pack.h"
#include "record/attrs/tracking_event.h"
#include "record/rings/ring_sizes.h"
#include "record/side_band/side_band_buffer.h"

enum {
    LEAST_DEFERRED_RING = 64 << 10,
    LEAST_BETWEEN_PEEKS = 1 << 20,
};

/* This bounds what is lost if the recorder is killed. */
#define DRAIN_INTERVAL (250 * NS_PER_MS)
/* With --off-cpu, each round also polls the threads in /proc. */
#define POLL_INTERVAL (20 * NS_PER_MS)
#define RECENT_PERIOD (10 * NS_PER_SECOND)
#define SHORTEST_DEFERRAL NS_PER_MS
#define LONGEST_DEFERRAL (8 * NS_PER_MS)

static bool attach(RingReader *reader, Measurement *measurement, GPtrArray *specs, GError **error)
{
    const OpenRequest request = {.specs = specs,
                                 .tracking_event = reader->tracking_event,
                                 .on_each_cpu = !measurement->options->target.per_thread};
    if (!measurement_attach(measurement, request, error))
        return false;
    tracking_event_merge(reader->tracking_event, specs->pdata[0]);
    rings_header_init(&reader->header, specs);
    FOR_EACH(EventDescriptor, descriptor, measurement->counters.descriptors)
        if (descriptor->spec->wait == WAIT_FOR_CPU)
            reader->switches = descriptor;
    reader->copier =
        (SampleCopier){.header = &reader->header,
                       .counters = &measurement->counters,
                       .arch = events_need_unwinding(specs) ? host_arch(NULL) : NULL,
                       .tops = &reader->tops,
                       .switches = reader->switches ? &reader->switches->spec->event : NULL};
    return !sample_filter_is_needed(specs) ||
           (reader->copier.filter = sample_filter_new(specs, &reader->header, error));
}

/* With a stack copy for each hit, a ring buffer can go from half full to full at once. */
static bool starts_behind(const RingReader *reader)
{
    FOR_EACH_POINTER(EventSpec, spec, reader->specs)
        if (!spec->wait && attr_is_to_be_unwound(&spec->event.attr) &&
            attr_takes_every_hit(&spec->event.attr))
            return true;
    return false;
}

static bool is_unbuffered(const RingReader *reader)
{
    return ((const Event *)reader->specs->pdata[0])->attr.wakeup;
}

/* Names what keeps the samples from being divided among groups of CPUs; or NULL. */
static const char *obstacle_to_groups(const RingReader *reader)
{
    if (reader->measurement->options->target.per_thread)
        return "--per-thread";
    FOR_EACH_POINTER(Event, event, reader->specs)
        if (event->attr.flags & ATTR_WRITE_BACKWARD || event->is_traced)
            return event->is_traced ? "a hardware trace" : "overwritten buffers";
    return NULL;
}

static GArray *choose_groups(const RingReader *reader, const Grouping *grouping, GError **error)
{
    const char *obstacle = obstacle_to_groups(reader);
    if (obstacle && grouping->kind != GROUP_BY_DEFAULT)
        return fail_null(error, ERROR_INVALID, "--threads cannot be used with %s", obstacle);
    return obstacle ? ARRAY_OF(CpuGroup)
                    : cpu_groups_choose(grouping, &reader->measurement->target, error);
}

/* Groups copy all their ring buffers at once, so where memory is short those must be smaller. That
 * loses more samples than having no groups. */
static bool size_rings(const RingReader *reader, const RingReaderOptions *options, GArray *groups,
                       RingSizes *sizes, GError **error)
{
    if (!ring_sizes_choose(reader->measurement, reader->specs, options->ring_size, sizes, error))
        return false;
    if (reader->aux.kind)
        ring_sizes_choose_aux(&reader->aux, options->ring_size, sizes);
    RingSizes shared = *sizes;
    if (groups->len)
        ring_sizes_fit(&shared, reader->measurement->target.cpus->len);
    if (shared.samples < sizes->samples && options->grouping.kind == GROUP_BY_DEFAULT)
        g_array_set_size(groups, 0);
    else
        *sizes = shared;
    return true;
}

static bool open_rings(RingReader *reader, Measurement *measurement,
                       const RingReaderOptions *options, GError **error)
{
    g_autoptr(GArray) groups = choose_groups(reader, &options->grouping, error);
    RingSizes sizes;
    if (!groups || !size_rings(reader, options, groups, &sizes, error))
        return false;
    sizes.wakes_on_side_band = options->wakes_on_side_band;
    const GroupReaderOptions each = {.copier = &reader->copier,
                                     .is_urgent = is_unbuffered(reader),
                                     .starts_behind = starts_behind(reader),
                                     .needs_affinity = options->grouping.kind == GROUP_BY_MASKS};
    if (!(reader->rings = rings_open(&measurement->counters, &sizes, error)) ||
        !reader_set_open(&reader->groups, groups, reader->rings, each, error))
        return false;
    if (groups->len)
        measurement->wake_up = reader->groups.round_wanted;
    return true;
}

static bool can_buffer_side_band(const RingReader *reader)
{
    FOR_EACH(Ring, ring, reader->rings)
        if (ring->kind != RING_SIDE_BAND && ring->kind != RING_OVERWRITTEN)
            return false;
    FOR_EACH_POINTER(Event, event, reader->specs)
        if (!(event->attr.sample_type & PERF_SAMPLE_TID))
            return false;
    return !reader->groups.count && header_is_timed(&reader->header);
}

bool ring_reader_open(RingReader *reader, Measurement *measurement, GPtrArray *specs,
                      RingReaderOptions options, GError **error)
{
    *reader = (RingReader){.measurement = measurement,
                           .specs = specs,
                           .tracking_event = tracking_event_new(specs, options.sampling),
                           .written_lost = g_array_set_size(ARRAY_OF(u64), specs->len),
                           .notes = g_byte_array_new(),
                           .containers = options.wakes_on_side_band ? containers_new() : NULL,
                           .targets = target_processes_new(measurement),
                           .unsynthesized = options.sampling->unsynthesized,
                           .written_rate_divisor = 1,
                           .bytes_until_peek = LEAST_BETWEEN_PEEKS};
    aux_reader_init(&reader->aux, specs, measurement, &options.sampling->trace);
    if (!attach(reader, measurement, specs, error) ||
        !open_rings(reader, measurement, &options, error))
        return false;
    /* A lowered rate shows only in the samples' periods. */
    reader->rate = rate_control_for(measurement, !options.sampling->keeps_rate &&
                                                     options.sampling->has_period != CHOICE_NO);
    reader->buffers_side_band = can_buffer_side_band(reader);
    reader->recovery = loss_recovery_new(&reader->header, specs->pdata[0], reader->targets);
    if (options.sampling->cgroups && !(reader->unsynthesized & SYNTH_CGROUPS))
        reader->cgroups = cgroup_names_new(&reader->header);
    if (options.sampling->counts_threads)
        reader->thread_counts = thread_counts_new(&measurement->counters);
    counters_start_tracking(&measurement->counters);
    if (events_sample_kernel(specs))
        reader->kernel_code = kernel_code_new(
            specs->pdata[0],
            (KernelCodeOptions){.lists_bpf = !options.sampling->omits_bpf,
                                .gets_all_ksymbols = measurement->target.kind == TARGET_CPUS});
    return true;
}

void ring_reader_close(RingReader *reader)
{
    reader_set_close(&reader->groups);
    aux_reader_clear(&reader->aux);
    g_clear_pointer(&reader->copier.filter, sample_filter_free);
    g_clear_pointer(&reader->cgroups, cgroup_names_free);
    g_clear_pointer(&reader->thread_counts, thread_counts_free);
    if (reader->header.events)
        header_clear(&reader->header);
    g_clear_pointer(&reader->rings, g_array_unref);
    g_clear_pointer(&reader->recovery, loss_recovery_free);
    g_clear_pointer(&reader->containers, containers_free);
    g_clear_pointer(&reader->targets, target_processes_free);
    g_clear_pointer(&reader->kernel_code, kernel_code_free);
    g_clear_pointer(&reader->notes, g_byte_array_unref);
    g_clear_pointer(&reader->written_lost, g_array_unref);
    g_clear_pointer(&reader->tracking_event, event_spec_free);
}

/* Copies the side-band records from `start` on, if a copy is wanted. Returns their size. */
static size_t copy_side_band(RingReader *reader, const GByteArray *out, guint start)
{
    if (reader->side_band_copy)
        g_byte_array_append(reader->side_band_copy, out->data + start, out->len - start);
    return out->len - start;
}

static void inspect_side_band(RingReader *reader, const Record *record)
{
    TaskRecord task;
    CommRecord comm;
    LostRecord lost;
    KsymbolRecord symbol;
    if (record->type == PERF_RECORD_FORK && record_decode_task(record, &task))
        target_processes_add(reader->targets, task.pid);
    if (record_is_exec(record) && reader->containers && record_decode_comm(record, &comm))
        containers_handle_exec(reader->containers, comm.pid);
    if (record->type == PERF_RECORD_KSYMBOL && reader->kernel_code &&
        record_decode_ksymbol(record, &symbol))
        kernel_code_handle_ksymbol(reader->kernel_code, &symbol);
    if (record->type == PERF_RECORD_CGROUP && reader->cgroups)
        cgroup_names_add(reader->cgroups, record);
    if (record->type == PERF_RECORD_LOST && record_decode_lost(record, &lost)) {
        record_set_misc(record, MISC_LOST_SIDE_BAND);
        reader->lost_side_band += lost.count;
    }
}

static void drain_side_band_rings(void *context, GByteArray *out)
{
    RingReader *reader = context;
    const guint start = out->len;
    FOR_EACH(Ring, ring, reader->rings) {
        if (ring->kind != RING_SIDE_BAND)
            continue;
        const guint before = out->len;
        ring_drain(ring, out);
        if (ring->was_full)
            loss_recovery_handle_full_ring(reader->recovery, bytes_from(out, before));
        if (ring->was_full && reader->kernel_code)
            kernel_code_handle_loss(reader->kernel_code);
        ring->was_full = false;
    }
    Cursor rest = cursor_over(bytes_from(out, start), false);
    for (Record record; record_next(&rest, &record);)
        inspect_side_band(reader, &record);
}

size_t ring_reader_drain_side_band(RingReader *reader, GByteArray *out)
{
    const guint start = out->len;
    drain_side_band_rings(reader, out);
    loss_recovery_close_gap(reader->recovery, drain_side_band_rings, reader, out);
    loss_recovery_synthesize_unknown(reader->recovery, out);
    if (reader->cgroups)
        cgroup_names_synthesize_unknown(reader->cgroups, out);
    return copy_side_band(reader, out, start);
}

static void inspect_samples(RingReader *reader, Bytes records)
{
    loss_recovery_find_unknown(reader->recovery, records);
    if (reader->cgroups)
        cgroup_names_find_unknown(reader->cgroups, records);
    if (reader->thread_counts)
        thread_counts_add(reader->thread_counts, records);
}

static void pack_overwritten(const RingReader *reader, Ring *ring, GByteArray *out)
{
    const size_t start = pack_record_start(out, PERF_RECORD_LOST, 0);
    pack_u64(out, 0); /* the id */
    pack_u64(out, ring->overwritten);
    pack_record_end(out, start, reader->specs->pdata[0]);
    ring->overwritten = 0;
}

static void drain_samples(RingReader *reader, Ring *ring, GByteArray *queue, double load)
{
    const guint start = queue->len;
    if (ring->aux)
        aux_reader_drain(&reader->aux, ring, queue);
    else
        sample_copier_drain(&reader->copier, ring,
                            (Pressure){.load = load, .rate_divisor = reader->rate.divisor}, queue,
                            &reader->trouble);
    if (reader->drains_overwritten && ring->overwritten)
        pack_overwritten(reader, ring, queue);
    inspect_samples(reader, bytes_from(queue, start));
}

static void add_parts_of_groups(RingReader *reader, RecordQueue *queue)
{
    for (unsigned i = 0; i < reader->groups.count; i++) {
        RecordPart *part = reader->groups.parts[i];
        inspect_samples(reader, bytes_in(part->records));
        record_queue_add_part(queue, part);
    }
}

static void add_notes(RingReader *reader, GByteArray *out)
{
    pack_bytes(out, reader->notes->data, reader->notes->len);
    g_byte_array_set_size(reader->notes, 0);
    if (reader->written_rate_divisor != reader->rate.divisor)
        pack_rate_divisor(out, reader->specs->pdata[0], reader->rate.divisor);
    reader->written_rate_divisor = reader->rate.divisor;
}

/*
 * Side-band records are drained first, for readers that go by the order in the file. They are
 * drained again before samples can leave the queue, so that the samples have all their mappings.
 * The groups' samples were collected before either. Returns the size of the side-band records.
 */
static size_t drain_rings(RingReader *reader, RecordQueue *queue, bool with_overwritten)
{
    size_t side_band_size = ring_reader_drain_side_band(reader, record_queue_tail(queue));
    if (reader->kernel_code) {
        GByteArray *out = record_queue_tail(queue);
        const guint start = out->len;
        kernel_code_poll(reader->kernel_code, out);
        side_band_size += copy_side_band(reader, out, start);
    }
    add_notes(reader, record_queue_tail(queue));
    add_parts_of_groups(reader, queue);
    FOR_EACH(Ring, ring, reader->rings) {
        if (ring->kind == RING_SIDE_BAND || (ring->kind == RING_OVERWRITTEN && !with_overwritten))
            continue;
        GByteArray *out = record_queue_tail(queue);
        drain_samples(reader, ring, out, record_queue_load(queue));
        if (record_queue_load(queue) >= 1)
            side_band_size += ring_reader_drain_side_band(reader, out);
    }
    reader->loss_ended_at = reader->trouble.switches_lost_until ?: reader->loss_ended_at;
    return side_band_size + ring_reader_drain_side_band(reader, record_queue_tail(queue));
}

/* A container, or one version of a file, can come and go within one deferral. */
static bool expects_short_lived_files(RingReader *reader)
{
    const u64 made_at = reader->containers ? containers_end_round(reader->containers) : 0,
              fresh_at = reader->fresh_file_at, latest = MAX(made_at, fresh_at);
    return latest && clock_now(CLOCK_MONOTONIC) - latest < RECENT_PERIOD;
}

/* During a storm of forks and mappings, stop waking for each record, unless the storm could fill
 * the ring buffers. */
static void defer_side_band_rings(RingReader *reader, size_t side_band_size)
{
    const u64 longer = CLAMP(2 * reader->deferral, SHORTEST_DEFERRAL, LONGEST_DEFERRAL);
    const bool may_defer = !expects_short_lived_files(reader);
    reader->deferral = 0;
    FOR_EACH(Ring, ring, reader->rings) {
        ring->is_deferred = may_defer && ring->kind == RING_SIDE_BAND &&
                            ring->size >= LEAST_DEFERRED_RING && side_band_size &&
                            side_band_size < ring->size / 8;
        reader->deferral = ring->is_deferred ? longer : reader->deferral;
    }
}

/* An AUX area stops waking its reader when its first thread exits, though others may write to it.
 */
static bool has_silent_trace(const RingReader *reader)
{
    FOR_EACH(Ring, ring, reader->rings)
        if (ring->aux && ring->is_unpolled && ring->site.cpu >= 0)
            return true;
    return false;
}

u64 ring_reader_interval(const RingReader *reader)
{
    const u64 longest =
        reader->kernel_code ? kernel_code_interval(reader->kernel_code) : UINT64_MAX;
    const u64 interval =
        reader->records_switches || has_silent_trace(reader) ? POLL_INTERVAL : DRAIN_INTERVAL;
    return reader->notes->len || reader->loss_ended_at ? 0
                                                       : MIN(reader->deferral ?: interval, longest);
}

/* Tells the SideBandBuffer which samples the overwritten ring buffers still hold. Returns the size
 * of the notes. */
static u64 peek(RingReader *reader, RecordQueue *queue)
{
    u64 size = 0;
    FOR_EACH(Ring, ring, reader->rings) {
        if (ring->kind != RING_OVERWRITTEN)
            continue;
        GByteArray *out = record_queue_tail(queue);
        const guint start = out->len;
        ring_peek(ring, side_band_buffer_note_sample, &reader->header, out);
        size += out->len - start;
    }
    return size;
}

static void peek_if_due(RingReader *reader, RecordQueue *queue, size_t side_band_size)
{
    reader->bytes_until_peek -= MIN(side_band_size, reader->bytes_until_peek);
    if (!reader->buffers_side_band || reader->bytes_until_peek)
        return;
    reader->bytes_until_peek = LEAST_BETWEEN_PEEKS + peek(reader, queue);
    pack_marker(record_queue_tail(queue), NOTE_OF_END);
}

/* A ring buffer wakes its reader when it is a quarter full. */
static void raise_priority_if_behind(RingReader *reader)
{
    if (reader->priority.has_fallen_behind)
        return;
    bool is_behind = reader->trouble.was_half_full || starts_behind(reader);
    FOR_EACH(Ring, ring, reader->rings)
        is_behind |= ring_is_half_full(ring);
    if (is_behind)
        priority_raise(&reader->priority);
}

/* Every ring buffer is drained after a round has begun, which is what FINISHED_ROUND promises. The
 * queue is not locked while the groups do that. */
static bool begin_round(RingReader *reader, RecordQueue *queue)
{
    const double load = record_queue_current_load(queue);
    rate_control_update(&reader->rate, load, reader->trouble.was_half_full,
                        clock_now(CLOCK_MONOTONIC));
    reader->trouble = (DrainTrouble){0};
    reader_set_collect(&reader->groups,
                       (Pressure){.load = load, .rate_divisor = reader->rate.divisor},
                       &reader->trouble);
    return record_queue_begin_round(queue);
}

bool ring_reader_drain(RingReader *reader, RecordQueue *queue)
{
    raise_priority_if_behind(reader);
    if (!begin_round(reader, queue))
        return false;
    const bool has_notes = reader->notes->len;
    const size_t side_band_size = drain_rings(reader, queue, reader->drains_overwritten);
    peek_if_due(reader, queue, side_band_size);
    defer_side_band_rings(reader, side_band_size);
    record_queue_end_round(queue, has_notes || side_band_size || !reader->copier.arch ||
                                      is_unbuffered(reader));
    return !reader->copier.filter || !sample_filter_is_exhausted(reader->copier.filter);
}

void ring_reader_take_snapshot(RingReader *reader, RecordQueue *queue)
{
    aux_reader_begin_snapshot(&reader->aux);
    ring_reader_drain(reader, queue);
    aux_reader_end_snapshot(&reader->aux);
}

static void add_losses(RingReader *reader, GByteArray *out)
{
    const Counters *counters = &reader->measurement->counters;
    g_autoptr(GArray) lost = g_array_set_size(ARRAY_OF(u64), reader->specs->len);
    u64 side_band_lost = 0;
    FOR_EACH(EventDescriptor, descriptor, counters->descriptors) {
        const EventSpec *spec = descriptor->spec;
        if (spec->event.attr.period)
            *(spec == counters->tracking_event ? &side_band_lost
                                               : &g_array_index(lost, u64, spec->event.index)) +=
                descriptor_read(descriptor).lost;
    }
    FOR_EACH_POINTER(Event, event, reader->specs) {
        u64 *written = &g_array_index(reader->written_lost, u64, event->index),
            all = g_array_index(lost, u64, event->index);
        if (all <= *written)
            continue;
        pack_lost_samples(out, event, all - *written);
        reader->lost_samples += all - *written;
        *written = all;
    }
    /* The kernel reports a loss only with the next record that fits, and there may be none. */
    if (reader->measurement->state != MEASUREMENT_RUNNING &&
        side_band_lost > reader->lost_side_band) {
        pack_lost_side_band(out, reader->specs->pdata[0], side_band_lost - reader->lost_side_band);
        reader->lost_side_band = side_band_lost;
    }
}

void ring_reader_drain_all(RingReader *reader, RecordQueue *queue)
{
    if (!begin_round(reader, queue))
        return;
    if (reader->buffers_side_band) {
        peek(reader, queue);
        pack_marker(record_queue_tail(queue), NOTE_OF_RELEASE);
    }
    drain_rings(reader, queue, true);
    GByteArray *out = record_queue_tail(queue);
    add_losses(reader, out);
    if (reader->copier.filter)
        sample_filter_take_counts(reader->copier.filter, out);
    if (reader->thread_counts && reader->measurement->state != MEASUREMENT_RUNNING)
        thread_counts_finish(reader->thread_counts, reader->measurement->target.threads, out);
    record_queue_end_round(queue, true);
    reader->written_rate_divisor = 1;
    if (reader->measurement->state != MEASUREMENT_RUNNING)
        priority_restore(&reader->priority);
}
