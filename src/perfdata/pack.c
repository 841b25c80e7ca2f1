#include "perfdata/pack.h"

#include "perfdata/sample.h"

#include <limits.h>
#include <sys/mman.h>

enum { FEATURE_STRING_ALIGNMENT = 64 };

void pack_zeros(GByteArray *out, size_t size)
{
    g_byte_array_set_size(out, out->len + (guint)size);
    memset(out->data + out->len - size, 0, size);
}

static size_t padded_size(const char *text, size_t alignment)
{
    return (strlen(text) / alignment + 1) * alignment;
}

static void pack_padded(GByteArray *out, const char *text, size_t alignment)
{
    pack_bytes(out, text, strlen(text));
    pack_zeros(out, padded_size(text, alignment) - strlen(text));
}

void pack_feature_string(GByteArray *out, const char *text)
{
    pack_u32(out, (u32)padded_size(text, FEATURE_STRING_ALIGNMENT));
    pack_padded(out, text, FEATURE_STRING_ALIGNMENT);
}

void pack_short_feature_string(GByteArray *out, const char *text)
{
    pack_u32(out, (u32)padded_size(text, sizeof(u32)));
    pack_padded(out, text, sizeof(u32));
}

size_t pack_record_start(GByteArray *out, u32 type, u16 misc)
{
    struct perf_event_header header = {.type = type, .misc = misc, .size = sizeof header};
    pack_bytes(out, &header, sizeof header);
    return out->len - sizeof header;
}

void pack_record_end(GByteArray *out, size_t start, const Event *trailer_like)
{
    pack_zeros(out, -(out->len - start) % sizeof(u64));
    if (trailer_like)
        pack_zeros(out, sample_trailer_size(trailer_like));
    u16 size = (u16)(out->len - start);
    memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof size);
}

void pack_build_id(GByteArray *out, u32 type, const BuildIdRecord *entry)
{
    size_t start = pack_record_start(out, type, (u16)(entry->cpu_mode | MISC_BUILD_ID_HAS_SIZE));
    pack_u32(out, (u32)-1); /* the host, not a guest */
    pack_bytes(out, entry->id.bytes, BUILD_ID_MAX);
    pack_bytes(out, (const u8[4]){entry->id.size}, 4);
    pack_padded(out, strlen(entry->path) < PATH_MAX ? entry->path : "//toolong",
                FEATURE_STRING_ALIGNMENT);
    pack_record_end(out, start, NULL);
}

void pack_mmap(GByteArray *out, const Event *event, const MmapRecord *mmap, u16 cpu_mode)
{
    u16 misc = cpu_mode | (mmap->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0) |
               (mmap->protection & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA);
    size_t start = pack_record_start(out, PERF_RECORD_MMAP2, misc);
    pack_u32(out, (u32)mmap->pid);
    pack_u32(out, (u32)mmap->tid);
    pack_u64(out, mmap->start);
    pack_u64(out, mmap->size);
    pack_u64(out, mmap->file_offset);
    if (mmap->build_id.size) {
        pack_bytes(out, (const u8[4]){mmap->build_id.size}, 4);
        pack_bytes(out, mmap->build_id.bytes, BUILD_ID_MAX);
    } else {
        pack_u32(out, mmap->major);
        pack_u32(out, mmap->minor);
        pack_u64(out, mmap->inode);
        pack_u64(out, mmap->generation);
    }
    pack_u32(out, mmap->protection);
    pack_u32(out, mmap->flags);
    pack_padded(out, strlen(mmap->path) < PATH_MAX ? mmap->path : "//toolong", sizeof(u64));
    pack_record_end(out, start, event);
}

void pack_ksymbol(GByteArray *out, const Event *event, const KsymbolRecord *symbol)
{
    size_t start = pack_record_start(out, PERF_RECORD_KSYMBOL, 0);
    pack_u64(out, symbol->start);
    pack_u32(out, symbol->size);
    pack_bytes(out, (const u16[]){symbol->type, symbol->flags}, 2 * sizeof(u16));
    pack_padded(out, symbol->name, sizeof(u64));
    pack_record_end(out, start, event);
}

void pack_comm(GByteArray *out, const Event *event, const CommRecord *comm)
{
    size_t start =
        pack_record_start(out, PERF_RECORD_COMM, comm->arguments.size ? MISC_COMM_ARGUMENTS : 0);
    g_autofree char *name = g_strndup(comm->name, RECORDED_COMM_SIZE - 1);
    pack_u32(out, (u32)comm->pid);
    pack_u32(out, (u32)comm->tid);
    pack_padded(out, name, sizeof(u64));
    if (comm->arguments.size) {
        const size_t size = MIN(comm->arguments.size, LONGEST_ARGUMENTS);
        pack_u64(out, size);
        pack_bytes(out, comm->arguments.data, size);
    }
    pack_record_end(out, start, event);
}

void pack_fork(GByteArray *out, const Event *event, const TaskRecord *task)
{
    size_t start = pack_record_start(out, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC);
    const i32 ids[] = {task->pid, task->parent_pid, task->tid, task->parent_tid};
    pack_bytes(out, ids, sizeof ids);
    pack_u64(out, 0); /* the time */
    pack_record_end(out, start, event);
}

static void stamp(u8 *end, const Event *event, u64 time)
{
    const u64 type = event->attr.sample_type;
    u8 *trailer = end - sample_trailer_size(event);
    if (type & PERF_SAMPLE_TIME && event->attr.flags & ATTR_SAMPLE_ID_ALL)
        memcpy(trailer + (type & PERF_SAMPLE_TID ? sizeof(u64) : 0), &time, sizeof time);
}

void pack_set_time(GByteArray *out, const Event *event, u64 time)
{
    stamp(out->data + out->len, event, time);
}

void pack_set_times(GByteArray *out, guint start, const Event *event, u64 time)
{
    Cursor rest = cursor_over(bytes_from(out, start), false);
    for (Record record; record_next(&rest, &record);)
        stamp((u8 *)rest.at, event, time);
}

static void end_with_id(GByteArray *out, size_t start, const Event *event)
{
    pack_record_end(out, start, event);
    if (event->attr.sample_type & PERF_SAMPLE_IDENTIFIER && event->ids->len)
        memcpy(out->data + out->len - sizeof(u64), event->ids->data, sizeof(u64));
}

void pack_lost_samples(GByteArray *out, const Event *event, u64 count)
{
    size_t start = pack_record_start(out, PERF_RECORD_LOST_SAMPLES, 0);
    pack_u64(out, count);
    end_with_id(out, start, event);
}

static void pack_lost(GByteArray *out, const Event *event, u16 misc, LostRecord lost)
{
    size_t start = pack_record_start(out, PERF_RECORD_LOST, misc);
    pack_u64(out, lost.id);
    pack_u64(out, lost.count);
    end_with_id(out, start, event);
}

void pack_lost_side_band(GByteArray *out, const Event *event, u64 count)
{
    pack_lost(out, event, MISC_LOST_SIDE_BAND, (LostRecord){.count = count});
}

void pack_gap(GByteArray *out, const Event *event, u64 since, u64 until)
{
    pack_lost(out, event, MISC_LOST_SIDE_BAND, (LostRecord){.id = since});
    pack_set_time(out, event, until);
}

void pack_rate_divisor(GByteArray *out, const Event *event, u32 divisor)
{
    pack_lost(out, event, MISC_RATE_DIVISOR, (LostRecord){.id = divisor});
}

void pack_heartbeat(GByteArray *out, const Event *event, u64 time)
{
    pack_lost(out, event, 0, (LostRecord){0});
    pack_set_time(out, event, time);
}

void pack_event_update(GByteArray *out, const Event *event, EventUpdate kind, Bytes value)
{
    size_t start = pack_record_start(out, RECORD_EVENT_UPDATE, 0);
    pack_u64(out, kind);
    pack_u64(out, event->ids->len ? g_array_index(event->ids, u64, 0) : 0);
    pack_bytes(out, value.data, MIN(value.size, PATH_MAX));
    pack_u64(out, 0);
    pack_record_end(out, start, NULL);
}

void pack_marker(GByteArray *out, u32 type)
{
    pack_record_start(out, type, 0);
}

/* tests/lib/tsan.supp names this, and ThreadSanitizer sees only functions that read memory. */
static void packed_block_free(void *records)
{
    u8 *data = ((GByteArray *)records)->data;
    g_byte_array_free(records, false);
    g_free(data);
}

GBytes *pack_into_block(GByteArray *records)
{
    return g_bytes_new_with_free_func(records->data, records->len, packed_block_free, records);
}
