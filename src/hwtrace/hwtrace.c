#include "hwtrace/hwtrace.h"

#include "hwtrace/part_queue.h"
#include "hwtrace/traced_threads.h"
#include "perfdata/pack.h"

enum { OUTPUT_PER_WORKER = 1 << 20, LEAST_COUNTED_OUTPUT = 1 << 10 };

/* A part whose records are being made. */
typedef struct {
    const FlowPart *part;
    TracedThread *thread;
    ThreadPast start;
    u32 size; /* an estimate; 0 if it has no records */
    PartRecords records;
} PartTask;

struct HardwareTrace {
    TraceSetting setting;
    SynthesizedEvents events;
    Synthesizer *workers;
    bool has_clock;
    u64 first_time, last_time;

    /* Of the pass under way. */
    PartQueue *parts;
    TracedThreads *threads;
    GArray *tasks;
    u64 to_skip;
};

HardwareTrace *hardware_trace_new(const TraceSetting *setting, const ItraceOptions *options,
                                  GError **error)
{
    const TraceFormat *format =
        setting->index->type == AUXTRACE_INTEL_PT ? &intel_pt_format : &coresight_format;
    const unsigned count = pool_size(setting->pool);
    const bool uses_clock = !options->ignores_times && header_is_timed(setting->header);
    TraceTraits traits = {0};
    SynthesizedEvents events;
    void *state = format->open(
        &(FormatOptions){.index = setting->index, .uses_clock = uses_clock, .workers = count},
        &traits, error);
    if (!state)
        return NULL;
    if (!synthesized_events_add(&events, setting->header, options, &traits, error)) {
        format->free(state);
        return NULL;
    }
    HardwareTrace *trace = g_new(HardwareTrace, 1);
    *trace = (HardwareTrace){.setting = *setting,
                             .events = events,
                             .workers = g_new(Synthesizer, count),
                             .has_clock = traits.rate.multiplier,
                             .last_time = UINT64_MAX,
                             .tasks = ARRAY_OF(PartTask)};
    for (unsigned i = 0; i < count; i++) {
        trace->workers[i] = (Synthesizer){.events = &trace->events,
                                          .format = format,
                                          .format_state = state,
                                          .worker = i,
                                          .code = worker_memory_new(sizeof(TracedCode))};
        traced_code_init(trace->workers[i].code, setting->model, setting->catalog,
                         setting->is_64_bit);
    }
    return trace;
}

void hardware_trace_stop(HardwareTrace *trace)
{
    if (!trace->parts)
        return;
    g_clear_pointer(&trace->parts, part_queue_free);
    traced_threads_free(trace->threads);
}

void hardware_trace_free(HardwareTrace *trace)
{
    hardware_trace_stop(trace);
    trace->workers->format->free(trace->workers->format_state);
    for (unsigned i = 0; i < pool_size(trace->setting.pool); i++) {
        traced_code_clear(trace->workers[i].code);
        free(trace->workers[i].code);
    }
    g_free(trace->workers);
    g_array_unref(trace->tasks);
    g_free(trace);
}

bool hardware_trace_has_clock(const HardwareTrace *trace)
{
    return trace->has_clock;
}

void hardware_trace_limit_times(HardwareTrace *trace, u64 first, u64 last)
{
    if (trace->events.options.skipped || !trace->events.has_times)
        return;
    trace->first_time = first;
    trace->last_time = last;
}

/* Returns the size that it counts for. */
static u64 add_task(HardwareTrace *trace, const FlowPart *part)
{
    PartTask task = {.part = part, .thread = traced_threads_enter(trace->threads, part)};
    const ThreadPast *state = &task.thread->past;
    if (part->end[-1].time >= trace->first_time)
        task.size = (u32)part_output_size(part, &trace->events, state->clock, state->stack.depth);
    if (task.size)
        thread_past_copy(&task.start, state);
    traced_threads_leave(trace->threads, task.thread, part, &trace->events);
    g_array_append_val(trace->tasks, task);
    return MAX(task.size, LEAST_COUNTED_OUTPUT);
}

static void run_task(void *context, size_t index, unsigned worker)
{
    const HardwareTrace *trace = context;
    PartTask *task = &g_array_index(trace->tasks, PartTask, index);
    task->records =
        task->size ? synthesize_part(&trace->workers[worker], task->part, &task->start, task->size)
                   : (PartRecords){.unsampled = task->part->instructions};
    thread_past_clear(&task->start);
}

static void complete_first_period(PartTask *task)
{
    const PartRecords *records = &task->records;
    if (records->first_period_at) {
        u8 *at = records->bytes->data + records->first_period_at;
        memcpy(at, &(u64){load_u64(at, false) + task->thread->unsampled}, sizeof(u64));
        task->thread->unsampled = 0;
    }
    task->thread->unsampled += records->unsampled;
}

/* Takes the first samples off a group. Errors among them go too. */
static void skip_samples(HardwareTrace *trace, PartRecords *records, RecordGroup *group)
{
    for (; trace->to_skip && group->count; group->count--) {
        const Record record = record_at(records->bytes->data + group->offset, false, 0);
        group->offset += record.size;
        group->size -= record.size;
        if (record.type != PERF_RECORD_SAMPLE)
            continue;
        const Event *event = header_event_by_id(trace->setting.header, record_word(&record, 0));
        records->samples[event->index % MOST_SYNTHESIZED_EVENTS]--;
        trace->to_skip--;
    }
}

static void pass_on(HardwareTrace *trace, PartRecords *records, TraceRecordsTaker *take,
                    void *context)
{
    FOR_EACH(RecordGroup, group, records->groups)
        skip_samples(trace, records, group);
    g_autoptr(GBytes) block = pack_into_block(records->bytes);
    FOR_EACH(RecordGroup, group, records->groups)
        if (group->count)
            take(context, &(TraceRecords){
                              .block = block,
                              .bytes = bytes_slice(bytes_view(block), group->offset, group->size),
                              .count = group->count,
                              .time = group->time,
                              .last_time = group->last_time});
    g_array_unref(records->groups);
    FOR_EACH_POINTER(Event, event, trace->setting.header->events) {
        const u32 count =
            event->is_synthesized ? records->samples[event->index % MOST_SYNTHESIZED_EVENTS] : 0;
        record_stats_of(trace->setting.stats, event)->samples += count;
        trace->setting.stats->records[PERF_RECORD_SAMPLE] += count;
    }
}

TraceStep hardware_trace_next(HardwareTrace *trace, TraceRecordsTaker *take, void *context)
{
    const TraceSetting *setting = &trace->setting;
    if (!trace->parts) {
        synthesized_events_fit_period(&trace->events, setting->index->size);
        trace->parts =
            part_queue_new(setting->index, trace->workers, setting->pool, setting->stats);
        trace->threads = traced_threads_new(setting->model, &setting->index->context);
        trace->to_skip = trace->events.options.skipped;
    }
    const bool has_more = part_queue_refill(trace->parts);
    const u64 most = (u64)pool_size(setting->pool) * OUTPUT_PER_WORKER;
    const FlowPart *part;
    for (u64 size = 0; size < most && (part = part_queue_pop(trace->parts));)
        size += add_task(trace, part);
    pool_run(setting->pool, run_task, trace, trace->tasks->len);
    FOR_EACH(PartTask, task, trace->tasks) {
        complete_first_period(task);
        if (task->size)
            pass_on(trace, &task->records, take, context);
    }
    g_array_set_size(trace->tasks, 0);

    const SegmentQueue *segments = part_queue_segments(trace->parts);
    setting->stats->unsynchronised_bytes = segment_queue_unsynchronised_size(segments);
    const u64 horizon = part_queue_horizon(trace->parts);
    return (TraceStep){.horizon = horizon,
                       .progress = segment_queue_progress(segments),
                       .has_ended = !has_more || horizon > trace->last_time,
                       .has_read_failed = segment_queue_has_read_failed(segments)};
}
