#include "perfdata/spe/spe_trace.h"

#include "perfdata/sample_edit.h"
#include "perfdata/spe/packets.h"

enum { MOST_WAITING = 64 << 20, BLOCK_SIZE = 128 << 10, ARM_IMPLEMENTER = 0x41 };

#define DECODED_FIELDS                                                               \
    (PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | \
     PERF_SAMPLE_PHYS_ADDR)

/* A thread that was switched onto a CPU. */
typedef struct {
    u64 since;
    i32 pid, tid;
} SwitchIn;

typedef struct {
    GBytes *packets;
    Cursor rest;
    u64 offset, round, arrived_at;
    i32 tid, cpu;
} Chunk;

/* From the counter's ticks to nanoseconds, as <linux/perf_event.h> describes. */
typedef struct {
    u64 shift, multiplier, zero, cycles, mask;
    bool is_known, wraps;
} TickRate;

struct SpeTrace {
    const Header *header;
    const Event *event;
    bool is_arms_core;
    TickRate rate;
    GPtrArray *switches;    /* by CPU: NULL, or an array of SwitchIn in time order */
    InternTable *processes; /* from a tid to its pid */
    u64 round, latest;
    GQueue waiting; /* Chunks */
    u64 waiting_size, broken;
    GBytes *block; /* of samples */
    Cursor samples;
    u64 block_offset;
};

static void switches_free(void *switches)
{
    if (switches)
        g_array_unref(switches);
}

static void chunk_free(void *chunk)
{
    g_bytes_unref(((Chunk *)chunk)->packets);
    g_free(chunk);
}

/* Version 1 of AUXTRACE_INFO has the PMU's type and a flag. Later versions have a version, a header
 * length, the type and the number of CPUs; then for each CPU a magic word, its number, a count and
 * its MIDR. Returns the PMU's type. */
static u64 read_info(Cursor info, u64 *core_id)
{
    if (cursor_left(&info) == 2 * sizeof(u64)) /* version 1 */
        return cursor_u64(&info);
    Cursor cpus = info;
    cursor_u64(&info);
    cursor_words(&cpus, cursor_u64(&info), 1);
    cursor_words(&cpus, 3, 1);
    *core_id = cursor_u64(&cpus) ?: *core_id;
    return cursor_u64(&info);
}

SpeTrace *spe_trace_new(const Header *header, const Record *info)
{
    Cursor body = record_body(info);
    if (cursor_u32(&body) != AUXTRACE_ARM_SPE || header->swap)
        return NULL;
    cursor_u32(&body);
    u64 core_id = g_ascii_strtoull(header_string(header, FEATURE_CPU_ID) ?: "", NULL, 16);
    const u64 type = read_info(body, &core_id);
    FOR_EACH_POINTER(Event, event, header->events) {
        Attr *attr = &event->attr;
        /* Without this field, more fields could move the ids of the other events' samples. */
        if (attr->type != type ||
            (header->events->len > 1 && !(attr->sample_type & PERF_SAMPLE_IDENTIFIER)))
            continue;
        attr->sample_type = (attr->sample_type & TRAILER_FIELDS) | DECODED_FIELDS;
        attr->period = MAX(attr->period, 1);
        event->is_traced = true;
        SpeTrace *trace = g_new(SpeTrace, 1);
        *trace = (SpeTrace){.header = header,
                            .event = event,
                            .is_arms_core = (core_id >> 24 & 0xff) == ARM_IMPLEMENTER,
                            .switches = POINTERS_FREED_BY(switches_free),
                            .processes = intern_table_new(sizeof(i32))};
        return trace;
    }
    return NULL;
}

void spe_trace_rewind(SpeTrace *trace)
{
    g_queue_clear_full(&trace->waiting, chunk_free);
    g_ptr_array_set_size(trace->switches, 0);
    trace->samples = (Cursor){0};
    trace->waiting_size = trace->broken = trace->latest = 0;
}

void spe_trace_free(SpeTrace *trace)
{
    spe_trace_rewind(trace);
    g_ptr_array_unref(trace->switches);
    intern_table_free(trace->processes);
    g_bytes_unref(trace->block);
    g_free(trace);
}

static TickRate read_rate(Cursor body)
{
    TickRate rate = {.shift = cursor_u64(&body) % 64};
    rate.multiplier = cursor_u64(&body);
    rate.zero = cursor_u64(&body);
    rate.is_known = !body.overrun && rate.multiplier;
    rate.cycles = cursor_u64(&body);
    rate.mask = cursor_u64(&body);
    cursor_u8(&body);
    rate.wraps = cursor_u8(&body);
    return rate;
}

static u64 ticks_to_time(const TickRate *rate, u64 ticks)
{
    if (rate->wraps)
        ticks = rate->cycles + ((ticks - rate->cycles) & rate->mask);
    return rate->zero + multiply_and_shift(ticks, rate->multiplier, rate->shift);
}

static void add_switch(SpeTrace *trace, i32 cpu, SwitchIn switch_in)
{
    *(i32 *)intern(trace->processes, &switch_in.tid, sizeof switch_in.tid) = switch_in.pid;
    if ((u32)cpu >= MOST_CPUS)
        return;
    if ((guint)cpu >= trace->switches->len)
        g_ptr_array_set_size(trace->switches, cpu + 1);
    GArray *switches = trace->switches->pdata[cpu] =
        trace->switches->pdata[cpu] ?: ARRAY_OF(SwitchIn);
    if (!switches->len ||
        g_array_index(switches, SwitchIn, switches->len - 1).since <= switch_in.since)
        g_array_append_val(switches, switch_in);
}

void spe_trace_observe(SpeTrace *trace, const Record *record)
{
    Cursor body = record_body(record);
    const u32 type = record->type;
    trace->round += type == RECORD_FINISHED_ROUND;
    if (type == RECORD_TIME_CONV)
        trace->rate = read_rate(body);
    if (type >= RECORD_ATTR || type == PERF_RECORD_SAMPLE)
        return;
    Sample trailer;
    sample_decode_trailer(record, header_event_of(trace->header, record) ?: trace->event, &trailer);
    trace->latest = MAX(trace->latest, trailer.time);
    const bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    const i32 pid = (i32)cursor_u32(&body), second = (i32)cursor_u32(&body),
              third = (i32)cursor_u32(&body);
    if (type == PERF_RECORD_ITRACE_START || (type == PERF_RECORD_SWITCH_CPU_WIDE && leaves))
        add_switch(trace, trailer.cpu,
                   (SwitchIn){.since = trailer.time, .pid = pid, .tid = second});
    else if ((type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) && !leaves)
        add_switch(trace, trailer.cpu,
                   (SwitchIn){.since = trailer.time, .pid = trailer.pid, .tid = trailer.tid});
    else if (type == PERF_RECORD_COMM || type == PERF_RECORD_FORK)
        add_switch(trace, -1,
                   (SwitchIn){.pid = pid, .tid = type == PERF_RECORD_FORK ? third : second});
}

void spe_trace_add(SpeTrace *trace, const Record *auxtrace, GBytes *packets)
{
    Cursor body = record_body(auxtrace);
    cursor_skip(&body, 3 * sizeof(u64) + sizeof(u32)); /* size, offset, reference and ring */
    Chunk *chunk = g_new(Chunk, 1);
    *chunk = (Chunk){.packets = packets,
                     .rest = cursor_over(bytes_view(packets), false),
                     .offset = auxtrace->offset,
                     .round = trace->round,
                     .arrived_at = trace->latest};
    chunk->tid = (i32)cursor_u32(&body);
    chunk->cpu = (i32)cursor_u32(&body);
    g_queue_push_tail(&trace->waiting, chunk);
    trace->waiting_size += g_bytes_get_size(packets);
}

static SwitchIn thread_of(const SpeTrace *trace, const Chunk *chunk, const SpeOperation *operation,
                          u64 time)
{
    const bool can_look = operation->tid < 0 && operation->ticks && trace->rate.is_known &&
                          (u32)chunk->cpu < trace->switches->len;
    const GArray *switches = can_look ? trace->switches->pdata[chunk->cpu] : NULL;
    const size_t after =
        switches ? UPPER_BOUND(SwitchIn, since, switches->data, switches->len, time) : 0;
    if (after)
        return g_array_index(switches, SwitchIn, after - 1);
    const i32 tid = operation->tid < 0 ? chunk->tid : operation->tid;
    const i32 *pid = intern_find(trace->processes, &tid, sizeof tid);
    return (SwitchIn){.pid = pid ? *pid : tid, .tid = tid};
}

static void pack_operation(const SpeTrace *trace, const Chunk *chunk, const SpeOperation *operation,
                           GByteArray *out)
{
    const u64 time = operation->ticks && trace->rate.is_known
                         ? ticks_to_time(&trace->rate, operation->ticks)
                         : chunk->arrived_at;
    const SwitchIn thread = thread_of(trace, chunk, operation, time);
    const Sample sample = {.pid = thread.pid,
                           .tid = thread.tid,
                           .cpu = chunk->cpu,
                           .misc = operation->is_in_kernel ? PERF_RECORD_MISC_KERNEL
                                                           : PERF_RECORD_MISC_USER,
                           .ip = operation->ip,
                           .time = time,
                           .address = operation->address,
                           .weight = operation->latency,
                           .data_source = spe_data_source(operation, trace->is_arms_core),
                           .physical_address = operation->physical_address};
    sample_pack_plain(out, trace->event, &sample);
}

static void decode_a_block(SpeTrace *trace, Chunk *chunk)
{
    GByteArray *out = g_byte_array_sized_new(MIN(2 * cursor_left(&chunk->rest), BLOCK_SIZE));
    SpeOperation operation;
    bool is_lost = false;
    for (SpeResult result; (is_lost || out->len < BLOCK_SIZE) &&
                           (result = spe_next(&chunk->rest, &operation)) != SPE_ENDED;) {
        if (result == SPE_WHOLE)
            pack_operation(trace, chunk, &operation, out);
        trace->broken += result == SPE_BROKEN && !is_lost;
        is_lost = result == SPE_BROKEN;
    }
    g_bytes_unref(trace->block);
    trace->block = g_byte_array_free_to_bytes(out);
    trace->samples = cursor_over(bytes_view(trace->block), false);
    trace->block_offset = chunk->offset;
    if (!cursor_left(&chunk->rest)) {
        trace->waiting_size -= g_bytes_get_size(chunk->packets);
        chunk_free(g_queue_pop_head(&trace->waiting));
    }
}

bool spe_trace_next(SpeTrace *trace, bool has_ended, FramedRecord *next)
{
    while (!record_next(&trace->samples, &next->record)) {
        /* The switches that a chunk needs may be in the round after it. */
        Chunk *chunk = g_queue_peek_head(&trace->waiting);
        if (!chunk ||
            (!has_ended && trace->round < chunk->round + 2 && trace->waiting_size < MOST_WAITING))
            return false;
        decode_a_block(trace, chunk);
    }
    next->record.offset = trace->block_offset;
    next->block = trace->block;
    next->fd = -1;
    next->was_compressed = true;
    return true;
}

u64 spe_trace_broken(const SpeTrace *trace)
{
    return trace->broken;
}
