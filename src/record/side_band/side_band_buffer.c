#include "record/side_band/side_band_buffer.h"

#include "perfdata/pack.h"
#include "perfdata/sample.h"
#include "record/side_band/needed_records.h"

enum { NOTE_OF_SAMPLE = 2 << 20, NOTE_OF_END, NOTE_OF_RELEASE };

/* Ring buffers are drained one after another, and a thread's last samples follow its EXIT
 * record. */
#define WATERMARK_LAG (250 * NS_PER_MS)

struct SideBandBuffer {
    const Event *first;
    GByteArray *bytes, *out;
    GArray *records; /* SideBandRecord */
    GArray *samples; /* SampledThread */
    size_t prune_at;
    u64 latest, watermark;
    bool is_released, was_pruned;
};

void side_band_buffer_note_sample(GByteArray *out, const Record *record, const Event *event)
{
    const ThreadId thread = record_thread(record, event);
    const SampledThread sample = {record_time(record, event), thread.pid, thread.tid};
    const size_t start = pack_record_start(out, NOTE_OF_SAMPLE, 0);
    pack_bytes(out, &sample, sizeof sample);
    pack_record_end(out, start, NULL);
}

void side_band_buffer_note_end_of_samples(GByteArray *out)
{
    pack_marker(out, NOTE_OF_END);
}

void side_band_buffer_note_release(GByteArray *out)
{
    pack_marker(out, NOTE_OF_RELEASE);
}

SideBandBuffer *side_band_buffer_new(const Event *first)
{
    SideBandBuffer *side_band = g_new(SideBandBuffer, 1);
    *side_band = (SideBandBuffer){first, g_byte_array_new(), g_byte_array_new(),
                                  ARRAY_OF(SideBandRecord), ARRAY_OF(SampledThread)};
    return side_band;
}

void side_band_buffer_free(SideBandBuffer *side_band)
{
    g_byte_array_unref(side_band->bytes);
    g_byte_array_unref(side_band->out);
    g_array_unref(side_band->records);
    g_array_unref(side_band->samples);
    g_free(side_band);
}

static bool hold(SideBandBuffer *side_band, const Record *record, bool is_written)
{
    if (!needed_records_handles(record))
        return false;
    const SideBandRecord held = {record_time(record, side_band->first), side_band->bytes->len,
                                 .is_written = is_written};
    g_array_append_val(side_band->records, held);
    pack_bytes(side_band->bytes, record->bytes, record->size);
    side_band->latest = MAX(side_band->latest, held.time);
    return true;
}

void side_band_buffer_add_written(SideBandBuffer *side_band, Bytes records)
{
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);)
        hold(side_band, &record, true);
}

static void copy_record(const SideBandBuffer *side_band, const SideBandRecord *held,
                        GByteArray *out)
{
    const Record record = record_at(side_band->bytes->data + held->offset, false, 0);
    pack_bytes(out, record.bytes, record.size);
}

static void prune(SideBandBuffer *side_band)
{
    side_band->watermark = side_band->latest - MIN(side_band->latest, WATERMARK_LAG);
    needed_records_mark(side_band->records, side_band->bytes->data, side_band->samples,
                        side_band->watermark);
    GByteArray *left = g_byte_array_new();
    guint count = 0;
    FOR_EACH(SideBandRecord, held, side_band->records) {
        if (!held->is_needed)
            continue;
        const SideBandRecord moved = {held->time, left->len, .is_written = held->is_written};
        copy_record(side_band, held, left);
        g_array_index(side_band->records, SideBandRecord, count++) = moved;
    }
    g_array_set_size(side_band->records, count);
    g_byte_array_unref(side_band->bytes);
    side_band->bytes = left;
    side_band->prune_at = (size_t)left->len + left->len / 2;
    side_band->was_pruned = true;
}

static void release(SideBandBuffer *side_band)
{
    if (side_band->prune_at) /* otherwise there are too few to be worth pruning */
        prune(side_band);
    FOR_EACH(SideBandRecord, held, side_band->records)
        if (!held->is_written)
            copy_record(side_band, held, side_band->out);
    side_band->is_released = true;
}

static bool handle_record(SideBandBuffer *side_band, const Record *record)
{
    switch (record->type) {
    case NOTE_OF_SAMPLE:
        g_array_append_vals(side_band->samples, record_body(record).at, 1);
        return true;
    case NOTE_OF_END:
        if (side_band->bytes->len >= side_band->prune_at)
            prune(side_band);
        g_array_set_size(side_band->samples, 0);
        return true;
    case NOTE_OF_RELEASE:
        release(side_band);
        return true;
    default:
        return !side_band->is_released && hold(side_band, record, false);
    }
}

Bytes side_band_buffer_filter(SideBandBuffer *side_band, Bytes records)
{
    side_band->was_pruned = false;
    if (side_band->is_released)
        return records;
    g_byte_array_set_size(side_band->out, 0);
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);)
        if (!handle_record(side_band, &record))
            pack_bytes(side_band->out, record.bytes, record.size);
    return bytes_in(side_band->out);
}

bool side_band_buffer_was_pruned(const SideBandBuffer *side_band, Bytes *left, u64 *watermark)
{
    *left = bytes_in(side_band->bytes);
    *watermark = side_band->watermark;
    return side_band->was_pruned && !side_band->is_released;
}
