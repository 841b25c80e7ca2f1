#include "record/auxtrace/aux_reader.h"

#include "perfdata/pack.h"
#include "record/auxtrace/aux_records.h"
#include "record/auxtrace/trace_events.h"

/* This spans several of Intel PT's PSB packets, whose times make it unlike any later trace. */
enum { LONGEST_LANDMARK = 64 << 10 };

typedef struct {
    u64 taken_to;         /* where the last copy ended */
    GByteArray *landmark; /* the bytes just before that */
    bool was_active;      /* at the last drain */
} AreaProgress;

static void area_free(AreaProgress *area)
{
    if (area)
        g_byte_array_unref(area->landmark);
    g_free(area);
}

void aux_reader_init(AuxReader *reader, const GPtrArray *specs, const Measurement *measurement,
                     const AuxOptions *options)
{
    const EventSpec *spec = trace_event_in(specs);
    if (spec)
        *reader = (AuxReader){.kind = trace_kind_of(spec),
                              .spec = spec,
                              .measurement = measurement,
                              .options = options,
                              .areas = POINTERS_FREED_BY(area_free),
                              .copy = g_byte_array_new(),
                              .trace_ids = g_byte_array_new()};
}

void aux_reader_clear(AuxReader *reader)
{
    g_clear_pointer(&reader->areas, g_ptr_array_unref);
    g_clear_pointer(&reader->copy, g_byte_array_unref);
    g_clear_pointer(&reader->trace_ids, g_byte_array_unref);
}

static AreaProgress *area_of(AuxReader *reader, const Ring *ring)
{
    if (ring->aux_index >= reader->areas->len)
        g_ptr_array_set_size(reader->areas, (gint)ring->aux_index + 1);
    AreaProgress **area = (AreaProgress **)&reader->areas->pdata[ring->aux_index];
    return *area =
               *area ?: g_memdup2(&(AreaProgress){.landmark = g_byte_array_new()}, sizeof **area);
}

static u64 reference_now(void)
{
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

static void pack_trace(AuxReader *reader, const Ring *ring, u64 start, u64 end, GByteArray *out)
{
    const TraceKind *kind = reader->kind;
    const EventSite site = ring->site;
    /* Without times, perf takes all of a CPU's instructions for those of this thread. */
    const bool names_thread = !site.is_cgroup && (site.cpu < 0 || kind->is_of_instructions);
    AuxtraceBody body = {.offset = start,
                         .reference = reference_now(),
                         .index = ring->aux_index,
                         .tid = names_thread ? site.tid : -1,
                         .cpu = site.cpu};
    ring_copy_aux(ring, start, (size_t)(end - start), g_byte_array_set_size(reader->copy, 0));
    for (Cursor rest = cursor_over(bytes_in(reader->copy), false); cursor_left(&rest);) {
        const Bytes piece = kind->take_samples
                                ? kind->take_samples(&rest, LARGEST_AUX_PIECE, &reader->samples)
                                : cursor_bytes(&rest, MIN(cursor_left(&rest), LARGEST_AUX_PIECE));
        aux_records_pack(out, body, piece, !kind->take_samples && body.offset != start);
        body.offset += piece.size;
    }
}

/*
 * Turns an offset in the area into a position in the whole trace. Nothing says how often the
 * hardware has gone round, but if it has, it has written over the end of the last snapshot, or at
 * first over zeros. Positions then skip a round, so that a reader sees the gap.
 */
static u64 unwrap_head(AuxReader *reader, AreaProgress *area, const Ring *ring, u64 head)
{
    const size_t size = ring->aux_size, landmark_size = MIN(size, LONGEST_LANDMARK);
    const size_t written = (head - area->taken_to) & (size - 1),
                 spared = MIN(size - written, landmark_size);
    if (!area->landmark->len)
        pack_zeros(area->landmark, landmark_size);
    ring_copy_aux(ring, area->taken_to - spared, spared, g_byte_array_set_size(reader->copy, 0));
    const bool has_gone_round =
        memcmp(reader->copy->data, area->landmark->data + landmark_size - spared, spared) != 0;
    ring_copy_aux(ring, head - landmark_size, landmark_size,
                  g_byte_array_set_size(area->landmark, 0));
    return area->taken_to + written + (has_gone_round ? 2 * size : 0);
}

/* A snapshot too has nothing that an earlier one had. A 32-bit kernel's head wraps at 4 GiB. */
static void take_new_trace(AuxReader *reader, const Ring *ring, u64 head, GByteArray *out)
{
    AreaProgress *area = area_of(reader, ring);
    const u64 end = reader->is_in_snapshot && reader->kind->has_wrapping_head
                        ? unwrap_head(reader, area, ring, head)
                        : area->taken_to + (size_t)(head - area->taken_to),
              most = reader->options->snapshot_size ?: ring->aux_size;
    pack_trace(reader, ring, end - MIN(end - area->taken_to, most), end, out);
    area->taken_to = end;
}

static void keep_trace_ids(AuxReader *reader, Bytes records)
{
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);)
        if (record.type == PERF_RECORD_AUX_OUTPUT_HW_ID)
            pack_bytes(reader->trace_ids, record.bytes, record.size);
}

void aux_reader_drain(AuxReader *reader, Ring *ring, GByteArray *out)
{
    const guint start = out->len;
    /* Read the head first, so that the records about that data come before it. */
    const u64 head = ring_aux_head(ring);
    ring_drain(ring, out);
    keep_trace_ids(reader, bytes_from(out, start));
    if (!reader->options->takes_snapshots || reader->is_in_snapshot)
        take_new_trace(reader, ring, head, out);
    if (reader->options->takes_snapshots)
        return;
    ring_release_aux(ring, head);
    /* The kernel disables an event that finds its area full, and does not always say so. That may
     * take effect only after this drain, so the next one enables the event too. */
    AreaProgress *area = area_of(reader, ring);
    const bool is_active = out->len > start;
    if (is_active || area->was_active)
        counters_switch_traces(&reader->measurement->counters, &ring->site, true);
    area->was_active = is_active;
}

void aux_reader_begin_snapshot(AuxReader *reader)
{
    counters_switch_traces(&reader->measurement->counters, NULL, false);
    reader->is_in_snapshot = true;
}

void aux_reader_end_snapshot(AuxReader *reader)
{
    counters_switch_traces(&reader->measurement->counters, NULL, true);
    reader->is_in_snapshot = false;
    reader->snapshots++;
}
