#include "record/ring_reader.h"

#include "base/os/resources.h"
#include "kernel/clock.h"
#include "kernel/priority.h"
#include "perfdata/pack.h"
#include "perfdata/sample_edit.h"
#include "record/attrs/sample_parts.h"
#include "record/attrs/tracker.h"
#include "record/aux_trace.h"
#include "record/off_cpu/switches.h"
#include "record/off_cpu/thread_poll.h"
#include "record/ring_sizes.h"
#include "record/side_band/side_band_buffer.h"

#include <sched.h>

enum {
    LEAST_RESTING_RING = 64 << 10,
    SHORTENED_COPY = 2048,
    SMALL_RING = 512 << 10,
    RINGS_IN_THE_MEMORY = 16,
    LEAST_BETWEEN_PEEKS = 1 << 20,
};

/* This bounds what a kill can lose. */
#define DRAIN_INTERVAL (250 * NS_PER_MS)
#define LATELY (10 * NS_PER_SECOND)
#define SHORTEST_REST NS_PER_MS
#define LONGEST_REST (8 * NS_PER_MS)

static bool attach(Tap *tap, Watch *watch, GPtrArray *specs, GError **error)
{
    const OpenRequest request = {specs, tap->tracker,
                                 .on_each_cpu = !watch->options->target.per_thread};
    if (!watch_attach(watch, request, error))
        return false;
    tracker_merge(tap->tracker, specs->pdata[0]);
    header_init(&tap->header);
    FOR_EACH_POINTER(Event, event, specs) {
        header_add_event(
            &tap->header, &event->attr,
            cursor_over((Bytes){(const u8 *)event->ids->data, event->ids->len * sizeof(u64)},
                        false));
        if (attr_is_to_be_unwound(&event->attr))
            tap->arch = host_arch(NULL);
    }
    FOR_EACH(Descriptor, descriptor, watch->counters.descriptors)
        if (descriptor->spec->wait == WAIT_FOR_CPU)
            tap->switches = descriptor;
    return true;
}

/* A cgroup is not charged for the rings, but each is copied whole. */
static void fit_to_memory(RingSizes *sizes)
{
    const u64 most =
        sizes->samples > SMALL_RING ? resources_memory() / RINGS_IN_THE_MEMORY : SMALL_RING;
    while (sizes->samples > MAX(most, SMALL_RING) && sizes->samples / 2 >= sizes->least_samples)
        sizes->samples /= 2;
}

static bool can_have_backlog(const Tap *tap)
{
    FOR_EACH(Ring, ring, tap->rings)
        if (ring->kind != RING_SIDE && ring->kind != RING_OVERWRITTEN)
            return false;
    FOR_EACH_POINTER(Event, event, tap->specs)
        if (!(event->attr.sample_type & PERF_SAMPLE_TID))
            return false;
    return header_is_timed(&tap->header);
}

bool tap_open(Tap *tap, Watch *watch, GPtrArray *specs, TapOptions options, GError **error)
{
    *tap = (Tap){watch,
                 specs,
                 tracker_new(specs, options.sampling),
                 .told_lost = g_array_set_size(ARRAY_OF(u64), specs->len),
                 .tops = g_new0(StackTops, 1),
                 .notes = g_byte_array_new(),
                 .containers = options.is_prompt ? containers_new() : NULL,
                 .fresh_file_at = g_new0(_Atomic u64, 1),
                 .roster = roster_new(watch),
                 .until_peeking = LEAST_BETWEEN_PEEKS};
    if (!attach(tap, watch, specs, error))
        return false;
    RingSizes sizes;
    if (!ring_sizes_choose(watch, specs, options.ring_size, &sizes, error))
        return false;
    fit_to_memory(&sizes);
    sizes.side_is_urgent = options.is_prompt;
    if (!(tap->rings = rings_open(&watch->counters, &sizes, error)))
        return false;
    tap->has_backlog = can_have_backlog(tap);
    tap->recovery = recovery_new(&tap->header, specs->pdata[0], tap->roster);
    counters_start_tracker(&watch->counters);
    if (tracker_needs_kernel_code(specs))
        tap->kernel_code = kernel_code_new(
            specs->pdata[0], (KernelCodeOptions){.lists_bpf = !options.sampling->omits_bpf,
                                                 .hears_all = watch->target.kind == TARGET_CPUS});
    return true;
}

void tap_close(Tap *tap)
{
    if (tap->header.events)
        header_clear(&tap->header);
    g_clear_pointer(&tap->rings, g_array_unref);
    g_clear_pointer(&tap->recovery, recovery_free);
    g_clear_pointer(&tap->containers, containers_free);
    g_free((void *)g_steal_pointer(&tap->fresh_file_at));
    g_clear_pointer(&tap->roster, roster_free);
    g_clear_pointer(&tap->kernel_code, kernel_code_free);
    g_clear_pointer(&tap->tops, g_free);
    g_clear_pointer(&tap->notes, g_byte_array_unref);
    g_clear_pointer(&tap->told_lost, g_array_unref);
    g_clear_pointer(&tap->tracker, event_spec_free);
}

/* Returns how many bytes of side records `out` has from `start` on. */
static size_t echo_side(Tap *tap, const GByteArray *out, guint start)
{
    if (tap->echo)
        g_byte_array_append(tap->echo, out->data + start, out->len - start);
    return out->len - start;
}

static void drain_side_rings(void *context, GByteArray *out)
{
    Tap *tap = context;
    const guint start = out->len;
    FOR_EACH(Ring, ring, tap->rings) {
        if (ring->kind != RING_SIDE)
            continue;
        const guint before = out->len;
        ring_drain(ring, out);
        if (ring->was_full)
            recovery_see_full_ring(tap->recovery, bytes_from(out, before));
        if (ring->was_full && tap->kernel_code)
            kernel_code_hear_of_loss(tap->kernel_code);
        ring->was_full = false;
    }
    TaskRecord task;
    CommRecord comm;
    LostRecord lost;
    KsymbolRecord symbol;
    Cursor rest = cursor_over(bytes_from(out, start), false);
    for (Record record; record_next(&rest, &record);) {
        if (record.type == PERF_RECORD_FORK && record_decode_task(&record, &task))
            roster_see_fork(tap->roster, task.pid);
        if (record.type == PERF_RECORD_COMM && record.misc & PERF_RECORD_MISC_COMM_EXEC &&
            tap->containers && record_decode_comm(&record, &comm))
            containers_see_exec(tap->containers, comm.pid);
        if (record.type == PERF_RECORD_KSYMBOL && tap->kernel_code &&
            record_decode_ksymbol(&record, &symbol))
            kernel_code_hear(tap->kernel_code, &symbol);
        if (record.type == PERF_RECORD_LOST && record_decode_lost(&record, &lost)) {
            record_set_misc(&record, MISC_LOST_SIDE_RECORDS);
            tap->lost_side_records += lost.count;
        }
    }
}

size_t tap_drain_side(Tap *tap, GByteArray *out)
{
    const guint start = out->len;
    drain_side_rings(tap, out);
    recovery_close_gap(tap->recovery, drain_side_rings, tap, out);
    recovery_describe_orphans(tap->recovery, out);
    return echo_side(tap, out, start);
}

static size_t follow_kernel_code(Tap *tap, GByteArray *out)
{
    const guint start = out->len;
    if (tap->kernel_code)
        kernel_code_follow(tap->kernel_code, out);
    return echo_side(tap, out, start);
}

typedef struct {
    const Tap *tap;
    size_t most;
} Trimming;

static void copy_trimmed(void *context, const Record *record, GByteArray *out)
{
    const Trimming *trimming = context;
    const Tap *tap = trimming->tap;
    const Event *event =
        record->type == PERF_RECORD_SAMPLE ? header_event_of(&tap->header, record) : NULL;
    Sample sample;
    u64 sp;
    if (!event || !attr_is_to_be_unwound(&event->attr) || !sample_decode(record, event, &sample)) {
        pack_bytes(out, record->bytes, record->size);
        return;
    }
    if (sample_register(&sample.user_registers, tap->arch->sampled_as[tap->arch->sp], &sp))
        sample.stack.size = MIN(sample.stack.size, stack_tops_room(tap->tops, sample.tid, sp));
    sample_pack_trimmed(out, record, &sample, trimming->most);
}

/* Switches may have been lost from the ring's last record until now. */
static void note_loss(Tap *tap, GByteArray *queue, guint start)
{
    u64 since = 0;
    Cursor drained = cursor_over(bytes_from(queue, start), false);
    for (Record record; record_next(&drained, &record);)
        since =
            record_time(&record, header_event_of(&tap->header, &record) ?: tap->specs->pdata[0]);
    tap->is_losing_switches = true;
    tap->loss_ended_at = clock_now(tap->switches->spec->event.attr.clockid);
    switches_note_pause(queue, since, tap->loss_ended_at);
}

/* When the queue falls behind, stacks get shorter before samples are lost. */
static void drain_samples(Tap *tap, Ring *ring, GByteArray *queue, double load)
{
    Trimming trimming = {tap, load < 0.5 ? SIZE_MAX : SHORTENED_COPY};
    const guint start = queue->len;
    /* Read first, so that its switches precede it. */
    const u64 aux_head = ring->aux ? ring_aux_head(ring) : 0;
    if (tap->arch && ring->kind == RING_SAMPLES)
        ring_drain_through(ring, copy_trimmed, &trimming, queue);
    else
        ring_drain(ring, queue);
    recovery_see_samples(tap->recovery, bytes_from(queue, start));
    if (ring->aux)
        tap->traced_samples +=
            aux_trace_drain(ring, (u32)(ring - (Ring *)tap->rings->data), aux_head, queue);
    if (tap->switches && ring->was_full)
        note_loss(tap, queue, start);
    ring->was_full = false;
}

/* Side records come first, for readers that go by the order in the file. They come again before
 * samples can leave the queue, so that those have all their mappings. Returns their size. */
static size_t drain_rings(Tap *tap, Spool *spool, bool with_overwritten)
{
    size_t side_size = tap_drain_side(tap, spool_queue(spool));
    side_size += follow_kernel_code(tap, spool_queue(spool));
    pack_bytes(spool_queue(spool), tap->notes->data, tap->notes->len);
    g_byte_array_set_size(tap->notes, 0);
    tap->is_losing_switches = false;
    FOR_EACH(Ring, ring, tap->rings) {
        if (ring->kind == RING_SIDE || (ring->kind == RING_OVERWRITTEN && !with_overwritten))
            continue;
        GByteArray *queue = spool_queue(spool);
        drain_samples(tap, ring, queue, spool_load(spool));
        if (spool_load(spool) >= 1)
            side_size += tap_drain_side(tap, queue);
    }
    side_size += tap_drain_side(tap, spool_queue(spool));
    return side_size;
}

/* A container, or one version of a file, can come and go within a rest. */
static bool expects_brief_files(Tap *tap)
{
    const u64 made_at = tap->containers ? containers_end_round(tap->containers) : 0,
              fresh_at = *tap->fresh_file_at, latest = MAX(made_at, fresh_at);
    return latest && clock_now(CLOCK_MONOTONIC) - latest < LATELY;
}

/* A storm of forks and mappings must not wake perch for each, unless it could fill the rings. */
static void rest_side_rings(Tap *tap, size_t side_size)
{
    const u64 longer = CLAMP(2 * tap->rest, SHORTEST_REST, LONGEST_REST);
    const bool may_rest = !expects_brief_files(tap);
    tap->rest = 0;
    FOR_EACH(Ring, ring, tap->rings) {
        ring->is_resting = may_rest && ring->kind == RING_SIDE &&
                           ring->size >= LEAST_RESTING_RING && side_size &&
                           side_size < ring->size / 8;
        tap->rest = ring->is_resting ? longer : tap->rest;
    }
}

u64 tap_interval(const Tap *tap)
{
    const u64 longest = tap->kernel_code ? kernel_code_interval(tap->kernel_code) : UINT64_MAX;
    const u64 usual = tap->hears_switches ? POLL_INTERVAL : DRAIN_INTERVAL;
    return tap->notes->len || tap->loss_ended_at ? 0 : MIN(tap->rest ?: usual, longest);
}

static void note_sample(void *header, const Record *record, GByteArray *out)
{
    const Event *event = header_event_of(header, record);
    if (event)
        backlog_note_sample(out, record, event);
}

/* Tells the backlog which samples there still are. Returns the size of the notes. */
static u64 peek(Tap *tap, Spool *spool)
{
    u64 size = 0;
    FOR_EACH(Ring, ring, tap->rings) {
        if (ring->kind != RING_OVERWRITTEN)
            continue;
        GByteArray *queue = spool_queue(spool);
        const guint start = queue->len;
        ring_peek(ring, note_sample, &tap->header, queue);
        size += queue->len - start;
    }
    return size;
}

static void peek_if_due(Tap *tap, Spool *spool, size_t side_size)
{
    tap->until_peeking -= MIN(side_size, tap->until_peeking);
    if (!tap->has_backlog || tap->until_peeking)
        return;
    tap->until_peeking = LEAST_BETWEEN_PEEKS + peek(tap, spool);
    backlog_note_end_of_samples(spool_queue(spool));
}

/* A ring wakes its reader when it is a quarter full. Among thousands of busy threads, no fair share
 * of a CPU lets it keep up. So it takes the lowest real-time priority, if that is allowed and the
 * user has not chosen otherwise. */
static void hurry_if_behind(Tap *tap)
{
    if (tap->has_fallen_behind)
        return;
    FOR_EACH(Ring, ring, tap->rings)
        tap->has_fallen_behind |= ring_is_half_full(ring);
    /* With a copy of the stack for each hit, a ring may go from half full to full at once. */
    FOR_EACH_POINTER(EventSpec, spec, tap->specs)
        tap->has_fallen_behind |= !spec->wait && attr_is_to_be_unwound(&spec->event.attr) &&
                                  attr_takes_every_hit(&spec->event.attr);
    struct rlimit burst; /* past it, a real-time thread is killed */
    tap->is_hurrying = tap->has_fallen_behind && getpriority(PRIO_PROCESS, 0) <= 0 &&
                       (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_OTHER &&
                       getrlimit(RLIMIT_RTTIME, &burst) == 0 && burst.rlim_cur == RLIM_INFINITY &&
                       priority_take_realtime(1, NULL);
}

bool tap_drain(Tap *tap, Spool *spool)
{
    hurry_if_behind(tap);
    if (!spool_begin_round(spool))
        return false;
    const bool has_notes = tap->notes->len;
    const size_t side_size = drain_rings(tap, spool, false);
    peek_if_due(tap, spool, side_size);
    rest_side_rings(tap, side_size);
    spool_end_round(spool, has_notes || side_size || !tap->arch ||
                               ((const Event *)tap->specs->pdata[0])->attr.wakeup);
    return true;
}

static void add_losses(Tap *tap, GByteArray *out)
{
    const Counters *counters = &tap->watch->counters;
    g_autoptr(GArray) lost = g_array_set_size(ARRAY_OF(u64), tap->specs->len);
    u64 side_lost = 0;
    FOR_EACH(Descriptor, descriptor, counters->descriptors) {
        const EventSpec *spec = descriptor->spec;
        if (spec->event.attr.period)
            *(spec == counters->tracker ? &side_lost
                                        : &g_array_index(lost, u64, spec->event.index)) +=
                descriptor_read(descriptor).lost;
    }
    FOR_EACH_POINTER(Event, event, tap->specs) {
        u64 *told = &g_array_index(tap->told_lost, u64, event->index),
            all = g_array_index(lost, u64, event->index);
        if (all <= *told)
            continue;
        pack_lost_samples(out, event, all - *told);
        tap->lost_samples += all - *told;
        *told = all;
    }
    /* The kernel tells of a loss only with the next record that fits, and there may be no more. */
    if (tap->watch->state != WATCH_GOING && side_lost > tap->lost_side_records) {
        pack_lost_side_records(out, tap->specs->pdata[0], side_lost - tap->lost_side_records);
        tap->lost_side_records = side_lost;
    }
}

void tap_drain_all(Tap *tap, Spool *spool)
{
    if (!spool_begin_round(spool))
        return;
    if (tap->has_backlog) {
        peek(tap, spool);
        backlog_note_release(spool_queue(spool));
    }
    drain_rings(tap, spool, true);
    add_losses(tap, spool_queue(spool));
    spool_end_round(spool, true);
    if (tap->is_hurrying && tap->watch->state != WATCH_GOING)
        sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0});
}
