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
/* The same with less padding, for a feature of many strings that must fit in one record. */
void pack_short_feature_string(GByteArray *out, const char *text);
/* An entry of the build id feature, or with RECORD_BUILD_ID a record. */
void pack_build_id(GByteArray *out, u32 type, const BuildIdRecord *entry);

/* Around a record's fields. It ends with a trailer of zeros, as that event has them, if one is
 * given. */
size_t pack_record_start(GByteArray *out, u32 type, u16 misc);
void pack_record_end(GByteArray *out, size_t start, const Event *trailer_like);

/* Records for what existed before the recording began. */
void pack_mmap(GByteArray *out, const Event *event, const MmapRecord *mmap, u16 cpu_mode);
void pack_ksymbol(GByteArray *out, const Event *event, const KsymbolRecord *symbol);
void pack_comm(GByteArray *out, const Event *event, const CommRecord *comm);
void pack_fork(GByteArray *out, const Event *event, const TaskRecord *task);

/* Gives the last record, which has a trailer of zeros, a time. */
void pack_stamp(GByteArray *out, const Event *event, u64 time);

/* The same for all from `start` on. */
void pack_stamp_all(GByteArray *out, guint start, const Event *event, u64 time);

void pack_lost_samples(GByteArray *out, const Event *event, u64 count);
void pack_lost_side_records(GByteArray *out, const Event *event, u64 count);
/* See record_decode_gap. */
void pack_gap(GByteArray *out, const Event *event, u64 since, u64 until);
/* A LOST record that counts none. It tells a live reader how late it is. */
void pack_beat(GByteArray *out, const Event *event, u64 time);
/* A NUL follows the value. */
void pack_event_update(GByteArray *out, const Event *event, EventUpdate kind, Bytes value);
/* A record that is only a header. */
void pack_marker(GByteArray *out, u32 type);
