/* The events of a CTF trace: their declarations, and their bytes. The names are perf's. */
#pragma once

#include "base/text.h"
#include "ui/export/side_band_members.h"

/* A side-band record's id is its type. Each recorded event then has two: the second is for its
 * count in the sample of its group's leader, which has none of its raw data. */
enum { FIRST_SAMPLE_ID = 16 };

static inline u32 ctf_sample_id(const Event *event, bool is_read_by_leader)
{
    return FIRST_SAMPLE_ID + 2 * event->index + is_read_by_leader;
}

/* Every number of the trace is little-endian, and nothing is aligned. */
static inline void ctf_put(GString *out, u64 value, size_t size)
{
    value = GUINT64_TO_LE(value);
    text_bytes(out, &value, size);
}

/* Writes the worker's current sample. `stack` is used if its event has call chains. */
void ctf_sample_write(const Worker *worker, const Stack *stack, GString *out);
void ctf_side_band_write(const SideBandLayout *layout, const SideBandValues *values, GString *out);

/* The rest is for the metadata. */
void ctf_types_declare(GString *out);
void ctf_event_declare(const Session *session, u32 id, GString *out);
/* As a string literal. */
void ctf_literal_write(const char *untrusted, GString *out);
