/* The one interface behind which each kind of instruction trace is decoded. */
#pragma once

#include "hwtrace/flow.h"
#include "perfdata/auxtrace/aux_index.h"

typedef struct {
    const AuxIndex *index;
    bool uses_clock; /* if the trace has one */
    unsigned workers;
} FormatOptions;

/* What `open` finds out. */
typedef struct {
    u32 pmu_type;
    TickRate rate;       /* zeros if it has no clock */
    bool has_fine_clock; /* times advance inside a segment */
    u32 events;          /* a bit for each SynthKind that the trace may have */
    bool has_transactions;
} TraceTraits;

/* Where the cutting of one AUX area has got to. */
typedef struct {
    const AuxArea *area;
    guint chunk;
    u64 skipped;         /* in that chunk */
    u64 time;            /* no later segment is expected to start before this */
    GByteArray *pending; /* what has been read, and is not in a segment yet */
    u64 unsynchronised;  /* bytes that the last cut dropped, as no decoding can start in them */
    u64 tsc;             /* these two are the last that Intel PT gave */
    u8 ratio;
    bool has_read_failed;
} AreaCursor;

typedef struct {
    /* Returns the format's state, or NULL with the reason that the trace cannot be decoded. */
    void *(*open)(const FormatOptions *options, TraceTraits *traits, GError **error);
    void (*free)(void *state);
    /* Adds an area's next Segments, if any, to the array. False once the area has ended. */
    bool (*cut)(void *state, AreaCursor *cursor, GPtrArray *segments);

    /* Many workers call these two at once. */
    void (*decode)(void *state, unsigned worker, const Segment *segment, TraceFlow *flow);
    /* Fills in the sizes of the first `count` instructions, or of as many as it returns. */
    u32 (*measure)(void *state, unsigned worker, Bytes code, InstructionSet isa, u32 count,
                   u8 *sizes);
} TraceFormat;

extern const TraceFormat intel_pt_format, coresight_format;

static inline const AuxChunk *area_cursor_chunk(const AreaCursor *cursor)
{
    const GArray *chunks = cursor->area->chunks;
    return cursor->chunk < chunks->len ? &g_array_index(chunks, AuxChunk, cursor->chunk) : NULL;
}

/* A segment at that position, with the thread and time that the area's records give it. */
Segment *segment_new(const AuxIndex *index, const AuxArea *area, const AuxChunk *chunk,
                     u64 position);
void segment_free(Segment *segment);

/* The first place where `pattern` occurs from `from` on; or the size of `bytes`. */
size_t trace_find(Bytes bytes, size_t from, Bytes pattern);

/* Counts bytes that come before any synchronisation point. Padding does not count. */
void area_cursor_drop(AreaCursor *cursor, Bytes bytes);
