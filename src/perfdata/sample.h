/* The fields of a sample. Variable-length fields point into the record. */
#pragma once

#include "perfdata/event.h"
#include "perfdata/record.h"

#define TRAILER_FIELDS                                                             \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* Those that come first in a sample, and are a word each. */
#define LEADING_FIELDS (TRAILER_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD)

/* Where some of the leading fields are, in bytes from the start of the record; 0 if absent. */
typedef struct {
    u8 ip, thread, time, cpu, period;
    u8 rest; /* the end of the leading fields */
} SampleLayout;

SampleLayout sample_layout(u64 type);

typedef struct {
    u64 abi; /* PERF_SAMPLE_REGS_ABI_NONE in a kernel thread */
    u64 mask;
    Words values; /* one for each bit of the mask */
} SampleRegisters;

typedef struct {
    u64 from, to;
    u16 cycles;
    u8 type;
    bool mispredicted, predicted, in_transaction, aborted;
} Branch;

typedef struct {
    u64 id, value;
} CounterValue;

typedef struct {
    i32 pid, tid, cpu; /* -1 if not recorded */
    u16 misc;
    u64 ip, time, address, id, period;
    Words counters; /* see sample_counter */
    Words chain;
    Bytes raw;
    /* Most samples have none of the rest. */
    Words branches; /* see sample_branch */
    Bytes stack;    /* the valid part, starting at the user's stack pointer */
    SampleRegisters user_registers, interrupt_registers;
    u64 weight, data_source, transaction, physical_address, cgroup;
    u64 data_page_size, code_page_size;
    u16 instruction_latency, retire_latency;
} Sample;

/* False if the record is too short for the fields that its event promises. */
bool sample_decode(const Record *record, const Event *event, Sample *sample);
/* Decodes the sample_id trailer that ends every kernel record other than a sample. */
void sample_decode_trailer(const Record *record, const Event *event, Sample *sample);
/* Gives `sample` the thread and the counters of a PERF_RECORD_READ. False if it is too short. */
bool sample_decode_read(const Record *record, const Event *event, Sample *sample);
size_t sample_trailer_size(const Event *event);
u64 trailer_time(Record record, const Event *event);

/* Only the time, of any record; 0 if it has none. */
ALWAYS_INLINE u64 record_time(const Record *record, const Event *event)
{
    const u64 type = event->attr.sample_type;
    u64 time = 0;
    if (G_UNLIKELY(record->type != PERF_RECORD_SAMPLE))
        time = trailer_time(*record, event);
    else if (type & PERF_SAMPLE_TIME)
        time = record_word(record, !!(type & PERF_SAMPLE_IDENTIFIER) + !!(type & PERF_SAMPLE_IP) +
                                       !!(type & PERF_SAMPLE_TID));
    return time == UINT64_MAX ? 0 : time;
}

/* Asks the processor for what will be read of a large sample: its start, which has the innermost
 * frames of any stack copy, and its end. */
ALWAYS_INLINE void sample_prefetch(const u8 *bytes, size_t size)
{
    enum { AT_START = 2560 };
    if (size <= AT_START)
        return;
    for (size_t at = 0; at < AT_START; at += CACHE_LINE)
        __builtin_prefetch(bytes + at);
    __builtin_prefetch(bytes + size - 2 * sizeof(u64));
}

typedef struct {
    i32 pid, tid;
} ThreadId;

/* Only the thread, of any record; -1 if it has none. */
ThreadId record_thread(const Record *record, const Event *event);

static inline CutReason sample_cut(const Sample *sample)
{
    return (sample->misc & MISC_CUT_MASK) >> MISC_CUT_SHIFT;
}

static inline u32 sample_branch_count(const Sample *sample)
{
    return sample->branches.count / 3;
}

Branch sample_branch(const Sample *sample, u32 index);
/* The register that held the newest branch. Only if the event has PERF_SAMPLE_BRANCH_HW_INDEX. */
static inline u64 sample_branch_index(const Sample *sample)
{
    return load_u64(sample->branches.data - sizeof(u64), sample->branches.swap);
}
/* The third word of a branch, in this machine's layout. */
u64 branch_flags_encode(bool in_transaction, bool aborted);

/* The values of PERF_SAMPLE_READ: one, or one for each member of the group. */
u32 sample_counter_count(const Sample *sample, const Event *event);
CounterValue sample_counter(const Sample *sample, const Event *event, u32 index);

/* `number` is the architecture's bit in the mask. */
bool sample_register(const SampleRegisters *registers, unsigned number, u64 *value);
