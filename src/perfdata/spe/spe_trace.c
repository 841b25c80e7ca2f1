#include "perfdata/spe/spe_trace.h"

#include "perfdata/auxtrace/trace_context.h"
#include "perfdata/sample_edit.h"
#include "perfdata/spe/packets.h"

enum { MOST_WAITING = 64 << 20, BLOCK_SIZE = 128 << 10, ARM_IMPLEMENTER = 0x41 };

#define DECODED_FIELDS                                                               \
    (PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | \
     PERF_SAMPLE_PHYS_ADDR)

typedef struct {
    GBytes *packets;
    Cursor rest;
    u64 offset, round, arrived_at;
    i32 tid, cpu;
} Chunk;

struct SpeTrace {
    const Event *event;
    bool is_arms_core;
    TraceContext context;
    u64 round;
    GQueue waiting; /* Chunks */
    u64 waiting_size, broken;
    GBytes *block; /* of samples */
    Cursor samples;
    u64 block_offset;
};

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
        *trace =
            (SpeTrace){.event = event, .is_arms_core = (core_id >> 24 & 0xff) == ARM_IMPLEMENTER};
        trace_context_init(&trace->context, header);
        return trace;
    }
    return NULL;
}

void spe_trace_rewind(SpeTrace *trace)
{
    g_queue_clear_full(&trace->waiting, chunk_free);
    trace_context_clear(&trace->context);
    trace_context_init(&trace->context, trace->context.header);
    trace->samples = (Cursor){0};
    trace->waiting_size = trace->broken = 0;
}

void spe_trace_free(SpeTrace *trace)
{
    g_queue_clear_full(&trace->waiting, chunk_free);
    trace_context_clear(&trace->context);
    g_bytes_unref(trace->block);
    g_free(trace);
}

void spe_trace_observe(SpeTrace *trace, const Record *record)
{
    trace->round += record->type == RECORD_FINISHED_ROUND;
    trace_context_observe(&trace->context, record);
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
                     .arrived_at = trace->context.latest};
    chunk->tid = (i32)cursor_u32(&body);
    chunk->cpu = (i32)cursor_u32(&body);
    g_queue_push_tail(&trace->waiting, chunk);
    trace->waiting_size += g_bytes_get_size(packets);
}

static void pack_operation(const SpeTrace *trace, const Chunk *chunk, const SpeOperation *operation,
                           GByteArray *out)
{
    const TraceContext *context = &trace->context;
    const bool has_time = operation->ticks && context->rate.multiplier;
    const u64 time = has_time ? ticks_to_time(&context->rate, operation->ticks) : chunk->arrived_at;
    ThreadId thread =
        trace_context_thread_of(context, operation->tid < 0 ? chunk->tid : operation->tid);
    if (operation->tid < 0 && has_time)
        trace_context_find_thread(context, chunk->cpu, time, &thread);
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
