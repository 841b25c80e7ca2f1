/* One record of a recording, and the contents of those that are not samples. */
#pragma once

#include "base/build_id.h"
#include "perfdata/attr.h"

/* A view of one record. */
typedef struct {
    const u8 *bytes; /* all of it, header included */
    u64 offset;      /* in its file; for a record that was compressed, that of the outer one */
    u32 type;
    u16 misc;
    u16 size;
    bool swap;
} Record;

/* A record, and the block that must be referenced to keep it after the next one is read. */
typedef struct {
    Record record;
    GBytes *block;
    int fd;              /* a file from which it is better read again than kept; or -1 */
    bool was_compressed; /* or was decoded from AUX data: the file does not hold these bytes */
} FramedRecord;

/* At least RECORD_HEADER_SIZE bytes must be there; the caller checks `size`. */
static inline Record record_at(const u8 *bytes, bool swap, u64 offset)
{
    return (Record){.bytes = bytes,
                    .offset = offset,
                    .type = load_u32(bytes, swap),
                    .misc = load_u16(bytes + 4, swap),
                    .size = load_u16(bytes + 6, swap),
                    .swap = swap};
}

/* Steps through contiguous records. Returns false at the end, or at a truncated record. */
static inline bool record_next(Cursor *records, Record *record)
{
    if (cursor_left(records) < RECORD_HEADER_SIZE) {
        cursor_skip(records, cursor_left(records));
        return false;
    }
    *record = record_at(records->at, records->swap, 0);
    if (record->size < RECORD_HEADER_SIZE)
        cursor_fail(records);
    return cursor_bytes(records, record->size).size >= RECORD_HEADER_SIZE;
}

static inline Cursor record_body(const Record *record)
{
    return (Cursor){.at = record->bytes + RECORD_HEADER_SIZE,
                    .end = record->bytes + record->size,
                    .swap = record->swap};
}

/* One of the 64-bit words of its body; 0 if it is too short. */
static inline u64 record_word(const Record *record, size_t index)
{
    const size_t at = RECORD_HEADER_SIZE + index * sizeof(u64);
    return at + sizeof(u64) <= record->size ? load_u64(record->bytes + at, record->swap) : 0;
}

static inline u8 record_cpu_mode(const Record *record)
{
    return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* Whether this is the COMM record that the kernel writes when a thread calls exec. */
static inline bool record_is_exec(const Record *record)
{
    return record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
}

static inline bool record_is_command_line(const Record *record)
{
    return record->type == PERF_RECORD_COMM && record->misc & MISC_COMM_ARGUMENTS;
}

static inline bool record_is_tracing_data(const Record *record)
{
    return record->type == RECORD_TRACING_DATA || record->type == RECORD_SIMPLEPERF_TRACING_DATA;
}

/* "MMAP2" and so on; NULL for a type that perch does not know. */
const char *record_type_name(u32 type);

typedef struct {
    i32 pid, tid;
    u64 start, size, file_offset;
    u32 major, minor;
    u64 inode;
    u64 generation;   /* in the bits above the kernel's 32, perch marks an overwritten file */
    BuildId build_id; /* in place of the device and inode */
    u32 protection, flags;
    const char *path;
} MmapRecord;

typedef struct {
    i32 pid, tid;
    const char *name;
    Bytes arguments; /* as /proc has them, with a NUL after each; see MISC_COMM_ARGUMENTS */
} CommRecord;

/* FORK or EXIT. */
typedef struct {
    i32 pid, parent_pid, tid, parent_tid;
} TaskRecord;

/* Code that the kernel made, such as a BPF program. */
typedef struct {
    u64 start;
    u32 size;
    u16 type, flags;
    const char *name;
} KsymbolRecord;

typedef struct {
    u64 id; /* LOST_SAMPLES has none */
    u64 count;
} LostRecord;

/* THROTTLE or UNTHROTTLE. */
typedef struct {
    bool stops;
    u64 time;
    u64 id, stream; /* they differ in an event that a thread has inherited */
} ThrottleRecord;

/* The user part of a call chain, which the kernel deferred until the return to user mode. */
typedef struct {
    u64 cookie;
    Words chain;
} DeferredRecord;

typedef struct {
    BuildId id;
    u8 cpu_mode;
    const char *path;
} BuildIdRecord;

/* Each is false if the record is too short for what it claims. Strings point into the record. */
bool record_decode_mmap(const Record *record, MmapRecord *mmap);
bool record_decode_comm(const Record *record, CommRecord *comm);
bool record_decode_task(const Record *record, TaskRecord *task);
bool record_decode_ksymbol(const Record *record, KsymbolRecord *symbol);
bool record_decode_lost(const Record *record, LostRecord *lost);
bool record_decode_throttle(const Record *record, ThrottleRecord *throttle);
bool record_decode_deferred(const Record *record, DeferredRecord *deferred);
bool record_decode_build_id(const Record *record, BuildIdRecord *entry);

/* False for a LOST record that counts side-band records, or that is a heartbeat. */
bool record_reports_lost_samples(const Record *record);

/* Whether the record ends a gap in which side-band records were lost. It is followed by records
 * with the same time, which describe what was running then. */
bool record_decode_gap(const Record *record, u64 *since);
/* Whether the record says that the recorder now divides the sampling rate by some factor. */
bool record_decode_rate_divisor(const Record *record, u64 *divisor);

/* The record must be writable, and in this machine's byte order. */
void record_set_misc(const Record *record, u16 misc);

/* These rewrite such a record of type MMAP2. One with a build id has no generation. */
void record_set_file_offset(const Record *record, u64 offset);
void record_set_mapping_flags(const Record *record, u32 flags);
void record_set_generation(const Record *record, u64 generation);
