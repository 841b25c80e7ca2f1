#include "record/aux_trace.h"

#include "perfdata/pack.h"
#include "perfdata/spe/packets.h"

enum { LARGEST_CHUNK = 60 << 10, LONGEST_OPERATION = 2048 };

static void pack_tick_rate(const struct perf_event_mmap_page *page, GByteArray *out)
{
    struct perf_event_mmap_page seen = {0};
    for (u32 version = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE), earlier = ~version;
         version != earlier;) {
        seen = *page;
        earlier = version;
        version = __atomic_load_n(&page->lock, __ATOMIC_SEQ_CST);
    }
    if (!seen.cap_user_time_zero)
        return;
    const size_t start = pack_record_start(out, RECORD_TIME_CONV, 0);
    const u64 words[] = {seen.time_shift, seen.time_mult, seen.time_zero, seen.time_cycles,
                         seen.time_mask};
    pack_bytes(out, words, sizeof words);
    pack_bytes(out, (const u8[]){true, seen.cap_user_time_short}, 2);
    pack_record_end(out, start, NULL);
}

const Event *aux_trace_event(const GPtrArray *events)
{
    FOR_EACH_POINTER(Event, event, events)
        if (event->is_traced)
            return event;
    return NULL;
}

void aux_trace_add_info(const GArray *rings, const GPtrArray *events, Writer *writer,
                        GByteArray *records)
{
    const Ring *ring = NULL;
    const Event *event = aux_trace_event(events);
    FOR_EACH(Ring, other, rings)
        ring = other->aux ? other : ring;
    if (!ring || !event)
        return;
    /* The writer fills in this index at the end. */
    writer_set_feature(writer, FEATURE_AUXTRACE, g_bytes_new(&(u64){0}, sizeof(u64)));
    pack_tick_rate(ring->control, records);
    const size_t start = pack_record_start(records, RECORD_AUXTRACE_INFO, 0);
    pack_bytes(records, (const u32[]){AUXTRACE_ARM_SPE, 0}, sizeof(u64));
    pack_u64(records, event->attr.type);
    pack_u64(records, ring->site.cpu >= 0);
    pack_record_end(records, start, NULL);
}

/* Readers decode each chunk separately, so a chunk must end at the end of an operation. */
static Bytes take_chunk(Cursor *rest, u64 *count)
{
    Cursor window = *rest;
    window = cursor_split(&window, MIN(cursor_left(rest), LARGEST_CHUNK));
    const bool is_last = window.end == rest->end;
    SpeOperation operation;
    for (SpeResult result; (is_last || cursor_left(&window) > LONGEST_OPERATION) &&
                           (result = spe_next(&window, &operation)) != SPE_ENDED;)
        *count += result == SPE_WHOLE;
    return cursor_bytes(rest, (u64)(window.at - rest->at));
}

u64 aux_trace_drain(Ring *ring, u32 index, u64 head, GByteArray *out)
{
    g_autoptr(GByteArray) packets = g_byte_array_new();
    u64 position = ring_drain_aux(ring, head, packets), count = 0;
    for (Cursor rest = cursor_over(bytes_in(packets), false); cursor_left(&rest);) {
        const Bytes chunk = take_chunk(&rest, &count);
        const size_t start = pack_record_start(out, RECORD_AUXTRACE, 0);
        const u64 words[] = {chunk.size + -chunk.size % sizeof(u64), position, position};
        const i32 ids[] = {(i32)index, ring->site.cpu < 0 ? ring->site.tid : -1, ring->site.cpu, 0};
        pack_bytes(out, words, sizeof words);
        pack_bytes(out, ids, sizeof ids);
        pack_bytes(out, chunk.data, chunk.size);
        pack_record_end(out, start, NULL);
        position += chunk.size;
    }
    return count;
}

bool aux_trace_write(Writer *writer, Bytes records, GError **error)
{
    const u8 *unwritten = records.data;
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);) {
        if (record.type != RECORD_AUXTRACE)
            continue;
        if (!writer_add(writer, bytes_of(unwritten, (size_t)(record.bytes - unwritten)), error) ||
            !writer_add_aux(writer, &record, error))
            return false;
        unwritten = rest.at;
    }
    return writer_add(writer, bytes_of(unwritten, (size_t)(rest.end - unwritten)), error);
}
