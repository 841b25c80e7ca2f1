/* Cuts Intel PT at its PSB packets. */
#include "hwtrace/pt/pt_trace.h"

enum { READ_SIZE = 256 << 10, PSB_SIZE = sizeof PSB_PACKET - 1 };
/* The first is far more than a PSB+ takes, and the second than any processor's psb_period. */
enum { LONGEST_PSB_PLUS = 512, LONGEST_SEGMENT = 4 << 20 };

#define MOST_SKEW BIT(30) /* in ticks, between CPUs' counters */

/* What the packets from PSB to PSBEND say. Each is 0 if it is absent. */
typedef struct {
    u64 ip, tsc;
    u8 ratio;
} PsbPlus;

static size_t find_psb(Bytes bytes, size_t from)
{
    size_t at = trace_find(bytes, from, bytes_of(PSB_PACKET, PSB_SIZE));
    /* The packet before may end in the same two bytes. */
    while (at + PSB_SIZE + 2 <= bytes.size && !memcmp(bytes.data + at + PSB_SIZE, PSB_PACKET, 2))
        at += 2;
    return at;
}

static PsbPlus read_psb_plus(const PtTrace *trace, struct pt_packet_decoder *decoder, size_t offset)
{
    PsbPlus found = {0};
    struct pt_packet packet = {0};
    trace->libipt.pt_pkt_sync_set(decoder, offset);
    for (int size, total = 0;
         packet.type != ppt_psbend && packet.type != ppt_ovf && total < LONGEST_PSB_PLUS &&
         (size = trace->libipt.pt_pkt_next(decoder, &packet, sizeof packet)) > 0;
         total += size) {
        if (packet.type == ppt_fup) /* the last IP counts as 0 after a PSB */
            found.ip = packet.payload.ip.ipc == pt_ipc_sext_48
                           ? sign_extend(packet.payload.ip.ip, 48)
                           : packet.payload.ip.ip;
        else if (packet.type == ppt_tsc)
            found.tsc = packet.payload.tsc.tsc;
        else if (packet.type == ppt_cbr)
            found.ratio = packet.payload.cbr.ratio;
    }
    return found;
}

/* The first place after `position` where the kernel found the area full. */
static u64 next_truncation(const AuxArea *area, u64 position, u64 limit)
{
    const AuxSpan *spans = (const AuxSpan *)area->spans->data;
    for (size_t i = UPPER_BOUND(AuxSpan, end, spans, area->spans->len, position);
         i < area->spans->len && spans[i].end <= limit; i++)
        if (spans[i].flags & PERF_AUX_FLAG_TRUNCATED)
            return spans[i].end;
    return UINT64_MAX;
}

/* A snapshot may repeat the end of the one before. If so, moves the cursor past what is pending. */
static bool skip_overlap(AreaCursor *cursor)
{
    const AuxChunk *chunk = area_cursor_chunk(cursor);
    GByteArray *pending = cursor->pending;
    g_autoptr(GByteArray) all = g_byte_array_new();
    if (pending->len <= PSB_SIZE + sizeof(u64) || chunk->size > G_MAXINT32 ||
        !aux_chunk_read(chunk, 0, (u32)chunk->size, all))
        return false;
    const Bytes unpadded = bytes_of(pending->data, pending->len - sizeof(u64));
    const size_t at = trace_find(bytes_in(all), 0, unpadded);
    if (at == all->len)
        return false;
    g_byte_array_set_size(pending, (guint)unpadded.size);
    cursor->skipped = at + unpadded.size;
    return true;
}

typedef enum { GOES_ON, ENDS_IN_LOSS, ENDS } Continuity;

/* Moves on to the next chunk. */
static Continuity leave_chunk(const PtTrace *trace, AreaCursor *cursor)
{
    const AuxChunk *left = area_cursor_chunk(cursor);
    cursor->chunk++;
    cursor->skipped = 0;
    const AuxChunk *next = area_cursor_chunk(cursor);
    if (!next)
        return ENDS;
    return next->start == left->start + left->size || (trace->is_snapshot && skip_overlap(cursor))
               ? GOES_ON
               : ENDS_IN_LOSS;
}

typedef struct {
    const PtTrace *trace;
    AreaCursor *cursor;
    const AuxChunk *chunk; /* the last that was read from */
    u64 end_position;      /* of what is pending */
} Cutter;

static Segment *new_segment(const Cutter *cutter, size_t start, size_t end, PsbPlus own,
                            PsbPlus next)
{
    const PtTrace *trace = cutter->trace;
    AreaCursor *cursor = cutter->cursor;
    const u64 reference = cutter->chunk->reference;
    Segment *segment = segment_new(trace->index, cursor->area, cutter->chunk,
                                   cutter->end_position - (cursor->pending->len - start));
    segment->bytes = g_bytes_new(cursor->pending->data + start, end - start);
    segment->size = (u32)(end - start);
    segment->pt.end_ip = next.ip;
    segment->pt.reference = reference;
    segment->pt.earlier_ratio = cursor->ratio;
    cursor->ratio = own.ratio ?: cursor->ratio;
    if (!(segment->has_clock = trace->has_clock && own.tsc))
        return segment;
    const u64 tsc = pt_whole_tsc(own.tsc, reference), next_tsc = pt_whole_tsc(next.tsc, reference);
    const bool has_next = next.tsc && next_tsc >= cursor->tsc;
    segment->has_wrong_time =
        tsc < cursor->tsc ||
        (has_next ? tsc > next_tsc : reference && time_between(reference, tsc) > MOST_SKEW);
    cursor->tsc = segment->has_wrong_time ? cursor->tsc : tsc;
    segment->time = cursor->tsc ? ticks_to_time(&trace->rate, cursor->tsc) : 0;
    segment->end_time = has_next ? ticks_to_time(&trace->rate, next_tsc) : UINT64_MAX - 1;
    return segment;
}

/* Makes segments of what is pending. Unless it `is_all`, the last one has to wait for its end. */
static void cut_pending(const Cutter *cutter, bool is_all, GPtrArray *segments)
{
    const PtTrace *trace = cutter->trace;
    GByteArray *pending = cutter->cursor->pending;
    const Bytes bytes = bytes_in(pending);
    size_t start = find_psb(bytes, 0);
    const bool has_psb = start < bytes.size;
    if (!has_psb && !is_all)
        start -= MIN(start, PSB_SIZE); /* which may be the start of one */
    area_cursor_drop(cutter->cursor, bytes_of(bytes.data, start));
    if (has_psb) {
        const struct pt_config config = pt_config_for(trace, bytes);
        struct pt_packet_decoder *decoder = trace->libipt.pt_pkt_alloc_decoder(&config);
        for (PsbPlus own = read_psb_plus(trace, decoder, start), next; start < bytes.size;
             own = next) {
            const size_t end = find_psb(bytes, start + PSB_SIZE);
            if (!is_all && end + LONGEST_PSB_PLUS > bytes.size)
                break;
            next = end < bytes.size ? read_psb_plus(trace, decoder, end) : (PsbPlus){0};
            g_ptr_array_add(segments, new_segment(cutter, start, end, own, next));
            start = end;
        }
        trace->libipt.pt_pkt_free_decoder(decoder);
    }
    g_byte_array_remove_range(pending, 0, (guint)start);
}

bool pt_cut(void *state, AreaCursor *cursor, GPtrArray *segments)
{
    const PtTrace *trace = state;
    const AuxChunk *chunk = area_cursor_chunk(cursor);
    const u64 position = chunk->start + cursor->skipped;
    /* What is pending is searched again each time, so read at least as much more. */
    u64 size = MIN(chunk->size - cursor->skipped, MAX(READ_SIZE, cursor->pending->len));
    const u64 truncation =
        trace->is_snapshot ? UINT64_MAX : next_truncation(cursor->area, position, position + size);
    size = MIN(size, truncation - position);
    cursor->has_read_failed = !aux_chunk_read(chunk, cursor->skipped, (u32)size, cursor->pending);
    cursor->skipped += size;

    const Cutter cutter = {
        .trace = trace, .cursor = cursor, .chunk = chunk, .end_position = position + size};
    cut_pending(&cutter, false, segments);
    const Continuity next = cursor->skipped == chunk->size ? leave_chunk(trace, cursor) : GOES_ON;
    const bool is_lost =
        next == ENDS_IN_LOSS || truncation != UINT64_MAX || cursor->pending->len > LONGEST_SEGMENT;
    if (is_lost || next == ENDS) {
        const guint before = segments->len;
        cut_pending(&cutter, true, segments);
        if (segments->len > before)
            ((Segment *)segments->pdata[segments->len - 1])->ends_in_loss = is_lost;
    }
    return next != ENDS;
}
