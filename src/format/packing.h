/* Building the bytes of a recording, in this machine's byte order. */
#pragma once

#include "format/event.h"
#include "format/record.h"

static inline void pack_bytes(GByteArray *out, const void *data, size_t size)
{
    g_byte_array_append(out, data, (guint)size);
}

static inline void pack_u32(GByteArray *out, u32 value)
{
    pack_bytes(out, &value, sizeof value);
}

static inline void pack_u64(GByteArray *out, u64 value)
{
    pack_bytes(out, &value, sizeof value);
}

/* A string inside a feature; see feature_string. */
void pack_feature_string(GByteArray *out, const char *text);
/* An entry of the build id feature. */
void pack_build_id(GByteArray *out, const BuildId *id, const char *path, u16 cpu_mode);

/* Records for what existed before the recording began. Their trailers, as `event` has them, are
 * zeros. */
void pack_kernel_mmap(GByteArray *out, const Event *event, const MmapRecord *mmap);
void pack_comm(GByteArray *out, const Event *event, i32 pid, const char *name);
void pack_lost_samples(GByteArray *out, const Event *event, u64 count);
/* A record that is only a header. */
void pack_marker(GByteArray *out, u32 type);
