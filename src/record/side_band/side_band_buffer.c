#include "record/side_band/side_band_buffer.h"

#include "perfdata/pack.h"
#include "perfdata/sample.h"
#include "record/side_band/needed_records.h"

enum { NOTE_OF_SAMPLE = 2 << 20, NOTE_OF_END, NOTE_OF_RELEASE };

/* Rings are drained in turn, and a thread's last samples come after the record of its exit. */
#define UNSETTLED (250 * NS_PER_MS)

struct Backlog {
    const Event *first;
    GByteArray *bytes, *out;
    GArray *records; /* SideRecord */
    GArray *samples; /* ThreadMoment */
    size_t prune_at;
    u64 latest, settled;
    bool is_released, was_pruned;
};

void backlog_note_sample(GByteArray *out, const Record *record, const Event *event)
{
    const ThreadId thread = record_thread(record, event);
    const ThreadMoment sample = {record_time(record, event), thread.pid, thread.tid};
    const size_t start = pack_record_start(out, NOTE_OF_SAMPLE, 0);
    pack_bytes(out, &sample, sizeof sample);
    pack_record_end(out, start, NULL);
}

void backlog_note_end_of_samples(GByteArray *out)
{
    pack_marker(out, NOTE_OF_END);
}

void backlog_note_release(GByteArray *out)
{
    pack_marker(out, NOTE_OF_RELEASE);
}

Backlog *backlog_new(const Event *first)
{
    Backlog *backlog = g_new(Backlog, 1);
    *backlog = (Backlog){first, g_byte_array_new(), g_byte_array_new(), ARRAY_OF(SideRecord),
                         ARRAY_OF(ThreadMoment)};
    return backlog;
}

void backlog_free(Backlog *backlog)
{
    g_byte_array_unref(backlog->bytes);
    g_byte_array_unref(backlog->out);
    g_array_unref(backlog->records);
    g_array_unref(backlog->samples);
    g_free(backlog);
}

static bool hold(Backlog *backlog, const Record *record, bool is_written)
{
    if (!needed_records_knows(record))
        return false;
    const SideRecord held = {record_time(record, backlog->first), backlog->bytes->len,
                             .is_written = is_written};
    g_array_append_val(backlog->records, held);
    pack_bytes(backlog->bytes, record->bytes, record->size);
    backlog->latest = MAX(backlog->latest, held.time);
    return true;
}

void backlog_add_written(Backlog *backlog, Bytes records)
{
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);)
        hold(backlog, &record, true);
}

static void copy_record(const Backlog *backlog, const SideRecord *held, GByteArray *out)
{
    const Record record = record_at(backlog->bytes->data + held->offset, false, 0);
    pack_bytes(out, record.bytes, record.size);
}

static void prune(Backlog *backlog)
{
    backlog->settled = backlog->latest - MIN(backlog->latest, UNSETTLED);
    needed_records_mark(backlog->records, backlog->bytes->data, backlog->samples, backlog->settled);
    GByteArray *left = g_byte_array_new();
    guint count = 0;
    FOR_EACH(SideRecord, held, backlog->records) {
        if (!held->is_needed)
            continue;
        const SideRecord moved = {held->time, left->len, .is_written = held->is_written};
        copy_record(backlog, held, left);
        g_array_index(backlog->records, SideRecord, count++) = moved;
    }
    g_array_set_size(backlog->records, count);
    g_byte_array_unref(backlog->bytes);
    backlog->bytes = left;
    backlog->prune_at = (size_t)left->len + left->len / 2;
    backlog->was_pruned = true;
}

static void release(Backlog *backlog)
{
    if (backlog->prune_at) /* otherwise there are too few to be worth it */
        prune(backlog);
    FOR_EACH(SideRecord, held, backlog->records)
        if (!held->is_written)
            copy_record(backlog, held, backlog->out);
    backlog->is_released = true;
}

static bool take(Backlog *backlog, const Record *record)
{
    switch (record->type) {
    case NOTE_OF_SAMPLE:
        g_array_append_vals(backlog->samples, record_body(record).at, 1);
        return true;
    case NOTE_OF_END:
        if (backlog->bytes->len >= backlog->prune_at)
            prune(backlog);
        g_array_set_size(backlog->samples, 0);
        return true;
    case NOTE_OF_RELEASE:
        release(backlog);
        return true;
    default:
        return !backlog->is_released && hold(backlog, record, false);
    }
}

Bytes backlog_filter(Backlog *backlog, Bytes records)
{
    backlog->was_pruned = false;
    if (backlog->is_released)
        return records;
    g_byte_array_set_size(backlog->out, 0);
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);)
        if (!take(backlog, &record))
            pack_bytes(backlog->out, record.bytes, record.size);
    return bytes_in(backlog->out);
}

bool backlog_was_pruned(const Backlog *backlog, Bytes *left, u64 *settled)
{
    *left = bytes_in(backlog->bytes);
    *settled = backlog->settled;
    return backlog->was_pruned && !backlog->is_released;
}
