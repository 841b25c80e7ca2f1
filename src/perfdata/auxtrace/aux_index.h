/* Where the data of an instruction trace is in a recording. It cannot be decoded until the mappings
 * and switches are known, so it stays in its file, and that of a pipe goes to a temporary one. */
#pragma once

#include "perfdata/auxtrace/trace_context.h"
#include "perfdata/auxtrace_abi.h"
#include "perfdata/io/stream.h"

/* An AUX record: what the kernel wrote between starting the trace and stopping it. */
typedef struct {
    u64 start, end;
    u64 flags;
    u64 moment; /* of its end: a time; or in a recording without times, a position */
    ThreadId thread;
    i32 cpu;
} AuxSpan;

/* The data of one AUXTRACE record. */
typedef struct {
    u64 start, size; /* among all that was written to its AUX area */
    u64 reference;
    u64 arrived_at; /* likewise, of the newest record before it */
    int fd;
    u64 offset; /* in `fd` */
} AuxChunk;

/* One CPU's, or one thread's. */
typedef struct {
    i32 cpu, tid;
    GArray *chunks, *spans; /* in the order that they were written */
} AuxArea;

typedef struct {
    AuxtraceType type;
    GArray *info; /* u64: the words of the AUXTRACE_INFO record */
    TraceContext context;
    GArray *areas;
    u64 size;             /* of all their chunks */
    GArray *hardware_ids; /* u64, by CPU: from AUX_OUTPUT_HW_ID records, or 0 */
    u64 position;         /* the bytes of records so far */
    GArray *spans;        /* until they are given to their areas */
    InternTable *area_numbers;
    int spool;
    u64 spool_size;
} AuxIndex;

/* NULL unless this AUXTRACE_INFO record is for Intel PT or CoreSight. */
AuxIndex *aux_index_new(const Header *header, const Record *info);
void aux_index_free(AuxIndex *index);

/* Call this for every record. */
void aux_index_observe(AuxIndex *index, const Record *record);
/* Takes the data after an AUXTRACE record. Returns what is wrong with it, or NULL. */
const char *aux_index_add(AuxIndex *index, const Record *auxtrace, Stream *stream);
/* Call this after the last record. */
void aux_index_finish(AuxIndex *index);

/* 0 if the record is too old to have it. */
static inline u64 aux_index_info(const AuxIndex *index, size_t word)
{
    return word < index->info->len ? g_array_index(index->info, u64, word) : 0;
}

/* The span that has the byte at `position`; or NULL. */
const AuxSpan *aux_area_find_span(const AuxArea *area, u64 position);

/* The first place after `position` where a span starts or ends; or UINT64_MAX. */
u64 aux_area_next_boundary(const AuxArea *area, u64 position);

/* Appends `size` bytes, from `skipped` bytes into the chunk. False if the file has changed. */
bool aux_chunk_read(const AuxChunk *chunk, u64 skipped, u32 size, GByteArray *out);
