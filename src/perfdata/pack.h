/* Building the bytes of a recording, in this machine's byte order. */
#pragma once

#include "perfdata/event.h"
#include "perfdata/record.h"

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

void pack_zeros(GByteArray *out, size_t size);

/* A string inside a feature; see feature_string. */
void pack_feature_string(GByteArray *out, const char *text);
/* As pack_feature_string with less padding, for a feature of many strings that must fit in one
 * record. */
void pack_short_feature_string(GByteArray *out, const char *text);
/* An entry of the build id feature, or with RECORD_BUILD_ID a record. */
void pack_build_id(GByteArray *out, u32 type, const BuildIdRecord *entry);

/* Call these before and after packing a record's fields. If `trailer_like` is set, the record ends
 * with that event's sample_id trailer, zeroed. */
size_t pack_record_start(GByteArray *out, u32 type, u16 misc);
void pack_record_end(GByteArray *out, size_t start, const Event *trailer_like);

/* Records for what existed before the recording began. */
void pack_mmap(GByteArray *out, const Event *event, const MmapRecord *mmap, u16 cpu_mode);
void pack_ksymbol(GByteArray *out, const Event *event, const KsymbolRecord *symbol);
void pack_comm(GByteArray *out, const Event *event, const CommRecord *comm);
void pack_fork(GByteArray *out, const Event *event, const TaskRecord *task);

/* Sets the time in the last record's trailer. */
void pack_set_time(GByteArray *out, const Event *event, u64 time);

/* Sets the time in the trailers of all records from offset `start` on. */
void pack_set_times(GByteArray *out, guint start, const Event *event, u64 time);

void pack_lost_samples(GByteArray *out, const Event *event, u64 count);
void pack_lost_side_band(GByteArray *out, const Event *event, u64 count);
/* See record_decode_gap. */
void pack_gap(GByteArray *out, const Event *event, u64 since, u64 until);
/* See record_decode_rate_divisor. */
void pack_rate_divisor(GByteArray *out, const Event *event, u32 divisor);
/* A heartbeat: a LOST record with a count of zero, which gives a live reader the current time. */
void pack_heartbeat(GByteArray *out, const Event *event, u64 time);
/* A NUL follows the value. */
void pack_event_update(GByteArray *out, const Event *event, EventUpdate kind, Bytes value);
/* A record that is only a header. */
void pack_marker(GByteArray *out, u32 type);

/* Takes ownership of the records, for workers to share. */
GBytes *pack_into_block(GByteArray *records);
