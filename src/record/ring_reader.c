#include "record/ring_reader.h"

#include "kernel/clock.h"
#include "kernel/priority.h"
#include "perfdata/pack.h"
#include "perfdata/sample_edit.h"
#include "record/attrs/tracking_event.h"
#include "record/aux_trace.h"
#include "record/off_cpu/switch_records.h"
#include "record/ring_sizes.h"
#include "record/side_band/side_band_buffer.h"

#include <sched.h>

enum {
    LEAST_DEFERRED_RING = 64 << 10,
    SHORTENED_COPY = 2048,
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
    reader->arch = events_need_unwinding(specs) ? host_arch(NULL) : NULL;
    FOR_EACH(EventDescriptor, descriptor, measurement->counters.descriptors)
        if (descriptor->spec->wait == WAIT_FOR_CPU)
            reader->switches = descriptor;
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
    return header_is_timed(&reader->header);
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
                           .bytes_until_peek = LEAST_BETWEEN_PEEKS};
    RingSizes sizes;
    if (!attach(reader, measurement, specs, error) ||
        !ring_sizes_choose(measurement, specs, options.ring_size, &sizes, error))
        return false;
    sizes.wakes_on_side_band = options.wakes_on_side_band;
    if (!(reader->rings = rings_open(&measurement->counters, &sizes, error)))
        return false;
    reader->buffers_side_band = can_buffer_side_band(reader);
    reader->recovery = loss_recovery_new(&reader->header, specs->pdata[0], reader->targets);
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
    TaskRecord task;
    CommRecord comm;
    LostRecord lost;
    KsymbolRecord symbol;
    Cursor rest = cursor_over(bytes_from(out, start), false);
    for (Record record; record_next(&rest, &record);) {
        if (record.type == PERF_RECORD_FORK && record_decode_task(&record, &task))
            target_processes_add(reader->targets, task.pid);
        if (record_is_exec(&record) && reader->containers && record_decode_comm(&record, &comm))
            containers_handle_exec(reader->containers, comm.pid);
        if (record.type == PERF_RECORD_KSYMBOL && reader->kernel_code &&
            record_decode_ksymbol(&record, &symbol))
            kernel_code_handle_ksymbol(reader->kernel_code, &symbol);
        if (record.type == PERF_RECORD_LOST && record_decode_lost(&record, &lost)) {
            record_set_misc(&record, MISC_LOST_SIDE_BAND);
            reader->lost_side_band += lost.count;
        }
    }
}

size_t ring_reader_drain_side_band(RingReader *reader, GByteArray *out)
{
    const guint start = out->len;
    drain_side_band_rings(reader, out);
    loss_recovery_close_gap(reader->recovery, drain_side_band_rings, reader, out);
    loss_recovery_synthesize_unknown(reader->recovery, out);
    return copy_side_band(reader, out, start);
}

typedef struct {
    const RingReader *reader;
    size_t most;
} Trimming;

static void copy_trimmed(void *context, const Record *record, GByteArray *out)
{
    const Trimming *trimming = context;
    const RingReader *reader = trimming->reader;
    const Event *event =
        record->type == PERF_RECORD_SAMPLE ? header_event_of(&reader->header, record) : NULL;
    Sample sample;
    u64 sp;
    if (!event || !attr_is_to_be_unwound(&event->attr) || !sample_decode(record, event, &sample)) {
        pack_bytes(out, record->bytes, record->size);
        return;
    }
    if (sample_register(&sample.user_registers, reader->arch->sampled_as[reader->arch->sp], &sp))
        sample.stack.size = MIN(sample.stack.size, stack_tops_room(&reader->tops, sample.tid, sp));
    sample_pack_trimmed(out, record, &sample, trimming->most);
}

/* Switches may have been lost between the ring buffer's last record and now. */
static void note_loss(RingReader *reader, GByteArray *queue, guint start)
{
    u64 since = 0;
    Cursor drained = cursor_over(bytes_from(queue, start), false);
    for (Record record; record_next(&drained, &record);)
        since = record_time(&record,
                            header_event_of(&reader->header, &record) ?: reader->specs->pdata[0]);
    reader->is_losing_switches = true;
    reader->loss_ended_at = clock_now(reader->switches->spec->event.attr.clockid);
    switch_note_pack(
        queue, NOTE_OF_PAUSE,
        &(Sample){.time = since, .period = time_between(since, reader->loss_ended_at)});
}

/* When the queue falls behind, stacks get shorter before samples are lost. */
static void drain_samples(RingReader *reader, Ring *ring, GByteArray *queue, double load)
{
    Trimming trimming = {.reader = reader, .most = load < 0.5 ? SIZE_MAX : SHORTENED_COPY};
    const guint start = queue->len;
    /* Read the AUX head first, so that the switch records for that data are drained before it. */
    const u64 aux_head = ring->aux ? ring_aux_head(ring) : 0;
    if (reader->arch && ring->kind == RING_SAMPLES)
        ring_drain_through(ring, copy_trimmed, &trimming, queue);
    else
        ring_drain(ring, queue);
    loss_recovery_find_unknown(reader->recovery, bytes_from(queue, start));
    if (ring->aux)
        reader->traced_samples +=
            aux_trace_drain(ring, (u32)(ring - (Ring *)reader->rings->data), aux_head, queue);
    if (reader->switches && ring->was_full)
        note_loss(reader, queue, start);
    ring->was_full = false;
}

/*
 * Side-band records are drained first, for readers that go by the order in the file. They are
 * drained again before samples can leave the queue, so that the samples have all their mappings.
 * Returns the size of the side-band records.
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
    pack_bytes(record_queue_tail(queue), reader->notes->data, reader->notes->len);
    g_byte_array_set_size(reader->notes, 0);
    reader->is_losing_switches = false;
    FOR_EACH(Ring, ring, reader->rings) {
        if (ring->kind == RING_SIDE_BAND || (ring->kind == RING_OVERWRITTEN && !with_overwritten))
            continue;
        GByteArray *out = record_queue_tail(queue);
        drain_samples(reader, ring, out, record_queue_load(queue));
        if (record_queue_load(queue) >= 1)
            side_band_size += ring_reader_drain_side_band(reader, out);
    }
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

u64 ring_reader_interval(const RingReader *reader)
{
    const u64 longest =
        reader->kernel_code ? kernel_code_interval(reader->kernel_code) : UINT64_MAX;
    const u64 interval = reader->records_switches ? POLL_INTERVAL : DRAIN_INTERVAL;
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

/*
 * A ring buffer wakes the reader when it is a quarter full. Among thousands of busy threads, a fair
 * share of a CPU is too little to keep up. So the reader takes the lowest real-time priority, if
 * that is allowed and the user has not chosen another.
 */
static void raise_priority_if_behind(RingReader *reader)
{
    if (reader->has_fallen_behind)
        return;
    FOR_EACH(Ring, ring, reader->rings)
        reader->has_fallen_behind |= ring_is_half_full(ring);
    /* With a stack copy for each hit, a ring buffer can go from half full to full at once. */
    FOR_EACH_POINTER(EventSpec, spec, reader->specs)
        reader->has_fallen_behind |= !spec->wait && attr_is_to_be_unwound(&spec->event.attr) &&
                                     attr_takes_every_hit(&spec->event.attr);
    struct rlimit burst; /* a real-time thread that exceeds it is killed */
    reader->is_realtime = reader->has_fallen_behind && getpriority(PRIO_PROCESS, 0) <= 0 &&
                          (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_OTHER &&
                          getrlimit(RLIMIT_RTTIME, &burst) == 0 &&
                          burst.rlim_cur == RLIM_INFINITY && priority_take_realtime(1, NULL);
}

bool ring_reader_drain(RingReader *reader, RecordQueue *queue)
{
    raise_priority_if_behind(reader);
    if (!record_queue_begin_round(queue))
        return false;
    const bool has_notes = reader->notes->len;
    const size_t side_band_size = drain_rings(reader, queue, false);
    peek_if_due(reader, queue, side_band_size);
    defer_side_band_rings(reader, side_band_size);
    record_queue_end_round(queue, has_notes || side_band_size || !reader->arch ||
                                      ((const Event *)reader->specs->pdata[0])->attr.wakeup);
    return true;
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
    if (!record_queue_begin_round(queue))
        return;
    if (reader->buffers_side_band) {
        peek(reader, queue);
        pack_marker(record_queue_tail(queue), NOTE_OF_RELEASE);
    }
    drain_rings(reader, queue, true);
    add_losses(reader, record_queue_tail(queue));
    record_queue_end_round(queue, true);
    if (reader->is_realtime && reader->measurement->state != MEASUREMENT_RUNNING)
        sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0});
}
