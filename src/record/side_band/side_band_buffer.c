#include "record/side_band/side_band_buffer.h"

#include "perfdata/header.h"
#include "perfdata/pack.h"
#include "perfdata/sample.h"
#include "record/side_band/needed_records.h"

/* Ring buffers are drained one after another, and a thread's last samples follow its EXIT
 * record. */
#define WATERMARK_LAG (250 * NS_PER_MS)

void side_band_buffer_note_sample(void *header, const Record *record, GByteArray *out)
{
    const Event *event = header_event_of(header, record);
    if (!event)
        return;
    const ThreadId thread = record_thread(record, event);
    const SampledThread sample = {
        .time = record_time(record, event), .pid = thread.pid, .tid = thread.tid};
    const size_t start = pack_record_start(out, NOTE_OF_SAMPLE, 0);
    pack_bytes(out, &sample, sizeof sample);
    pack_record_end(out, start, NULL);
}

static bool hold(SideBandBuffer *buffer, const Record *record, bool is_written)
{
    if (!needed_records_handles(record))
        return false;
    const SideBandRecord held = {.time = record_time(record, buffer->first),
                                 .offset = buffer->bytes->len,
                                 .is_written = is_written};
    g_array_append_val(buffer->records, held);
    pack_bytes(buffer->bytes, record->bytes, record->size);
    buffer->latest = MAX(buffer->latest, held.time);
    return true;
}

SideBandBuffer *side_band_buffer_new(const Event *first, Bytes written)
{
    SideBandBuffer *buffer = g_new(SideBandBuffer, 1);
    *buffer = (SideBandBuffer){.first = first,
                               .bytes = g_byte_array_new(),
                               .out = g_byte_array_new(),
                               .records = ARRAY_OF(SideBandRecord),
                               .samples = ARRAY_OF(SampledThread)};
    Cursor rest = cursor_over(written, false);
    for (Record record; record_next(&rest, &record);)
        hold(buffer, &record, true);
    return buffer;
}

void side_band_buffer_free(SideBandBuffer *buffer)
{
    g_byte_array_unref(buffer->bytes);
    g_byte_array_unref(buffer->out);
    g_array_unref(buffer->records);
    g_array_unref(buffer->samples);
    g_free(buffer);
}

static void copy_record(const SideBandBuffer *buffer, const SideBandRecord *held, GByteArray *out)
{
    const Record record = record_at(buffer->bytes->data + held->offset, false, 0);
    pack_bytes(out, record.bytes, record.size);
}

static void prune(SideBandBuffer *buffer)
{
    buffer->watermark = saturating_subtract(buffer->latest, WATERMARK_LAG);
    needed_records_mark(buffer->records, buffer->bytes->data, buffer->samples, buffer->watermark);
    GByteArray *left = g_byte_array_new();
    guint count = 0;
    FOR_EACH(SideBandRecord, held, buffer->records) {
        if (!held->is_needed)
            continue;
        const SideBandRecord moved = {
            .time = held->time, .offset = left->len, .is_written = held->is_written};
        copy_record(buffer, held, left);
        g_array_index(buffer->records, SideBandRecord, count++) = moved;
    }
    g_array_set_size(buffer->records, count);
    g_byte_array_unref(buffer->bytes);
    buffer->bytes = left;
    buffer->prune_at = (size_t)left->len + left->len / 2;
    buffer->was_pruned = true;
}

static void release(SideBandBuffer *buffer)
{
    if (buffer->prune_at) /* otherwise there are too few to be worth pruning */
        prune(buffer);
    FOR_EACH(SideBandRecord, held, buffer->records)
        if (!held->is_written)
            copy_record(buffer, held, buffer->out);
    buffer->is_released = true;
}

static bool handle_record(SideBandBuffer *buffer, const Record *record)
{
    switch (record->type) {
    case NOTE_OF_SAMPLE:
        g_array_append_vals(buffer->samples, record_body(record).at, 1);
        return true;
    case NOTE_OF_END:
        if (buffer->bytes->len >= buffer->prune_at)
            prune(buffer);
        g_array_set_size(buffer->samples, 0);
        return true;
    case NOTE_OF_RELEASE:
        release(buffer);
        return true;
    default:
        return !buffer->is_released && hold(buffer, record, false);
    }
}

Bytes side_band_buffer_filter(SideBandBuffer *buffer, Bytes records)
{
    buffer->was_pruned = false;
    if (buffer->is_released)
        return records;
    g_byte_array_set_size(buffer->out, 0);
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);)
        if (!handle_record(buffer, &record))
            pack_bytes(buffer->out, record.bytes, record.size);
    return bytes_in(buffer->out);
}
