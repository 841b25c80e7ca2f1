#include "format/packing.h"

#include "format/sample.h"

#include <sys/mman.h>

enum { FEATURE_STRING_ALIGNMENT = 64 };

static void pack_zeros(GByteArray *out, size_t size)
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

static size_t begin_record(GByteArray *out, u32 type, u16 misc)
{
    struct perf_event_header header = {type, misc, sizeof header};
    pack_bytes(out, &header, sizeof header);
    return out->len - sizeof header;
}

static void end_record(GByteArray *out, size_t start, const Event *trailer_like)
{
    if (trailer_like)
        pack_zeros(out, sample_trailer_size(trailer_like));
    u16 size = (u16)(out->len - start);
    memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof size);
}

void pack_build_id(GByteArray *out, const BuildId *id, const char *path, u16 cpu_mode)
{
    size_t start = begin_record(out, 0, (u16)(cpu_mode | MISC_BUILD_ID_HAS_SIZE));
    pack_u32(out, (u32)-1); /* the host, not a guest */
    pack_bytes(out, id->bytes, BUILD_ID_MAX);
    pack_bytes(out, (const u8[4]){id->size}, 4);
    pack_padded(out, path, FEATURE_STRING_ALIGNMENT);
    end_record(out, start, NULL);
}

void pack_kernel_mmap(GByteArray *out, const Event *event, const MmapRecord *mmap)
{
    u16 misc = PERF_RECORD_MISC_KERNEL | (mmap->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0);
    size_t start = begin_record(out, PERF_RECORD_MMAP2, misc);
    pack_u32(out, (u32)-1);
    pack_u32(out, 0);
    pack_u64(out, mmap->start);
    pack_u64(out, mmap->size);
    pack_u64(out, mmap->file_offset);
    pack_bytes(out, (const u8[4]){mmap->build_id.size}, 4);
    pack_bytes(out, mmap->build_id.bytes, BUILD_ID_MAX);
    pack_u32(out, PROT_READ | PROT_EXEC);
    pack_u32(out, MAP_PRIVATE);
    pack_padded(out, mmap->path, sizeof(u64));
    end_record(out, start, event);
}

void pack_comm(GByteArray *out, const Event *event, i32 pid, const char *name)
{
    size_t start = begin_record(out, PERF_RECORD_COMM, 0);
    pack_u32(out, (u32)pid);
    pack_u32(out, (u32)pid);
    pack_padded(out, name, sizeof(u64));
    end_record(out, start, event);
}

void pack_lost_samples(GByteArray *out, const Event *event, u64 count)
{
    size_t start = begin_record(out, PERF_RECORD_LOST_SAMPLES, 0);
    pack_u64(out, count);
    end_record(out, start, event);
    if (event->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
        memcpy(out->data + out->len - sizeof(u64), event->ids->data, sizeof(u64));
}

void pack_marker(GByteArray *out, u32 type)
{
    begin_record(out, type, 0);
}
