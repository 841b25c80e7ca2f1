#include "hwtrace/traced_threads.h"

/* A time from which a CPU's trace is missing. */
typedef struct {
    i32 cpu;
    u64 time; /* of the first switch that has not been looked at */
} OpenGap;

struct TracedThreads {
    const Model *model;
    const TraceContext *context;
    InternTable *threads;
    GArray *gaps;
};

TracedThreads *traced_threads_new(const Model *model, const TraceContext *context)
{
    TracedThreads *threads = g_new(TracedThreads, 1);
    *threads = (TracedThreads){.model = model,
                               .context = context,
                               .threads = intern_table_new(sizeof(TracedThread)),
                               .gaps = ARRAY_OF(OpenGap)};
    return threads;
}

void traced_threads_free(TracedThreads *threads)
{
    FOR_EACH_POINTER(TracedThread, thread, intern_values(threads->threads))
        thread_past_clear(&thread->past);
    intern_table_free(threads->threads);
    g_array_unref(threads->gaps);
    g_free(threads);
}

static TracedThread *find_thread(const TracedThreads *threads, i32 tid, i32 cpu)
{
    const i64 key = traced_thread_key(tid, cpu);
    return intern(threads->threads, &key, sizeof key);
}

/* Any thread that ran in a gap may have made other calls. */
static void follow_gaps(const TracedThreads *threads, const FlowPart *part)
{
    for (guint i = threads->gaps->len; i--;) {
        OpenGap *gap = &g_array_index(threads->gaps, OpenGap, i);
        while (gap->time <= part_time(part) && gap->time != UINT64_MAX) {
            ThreadId ran = {.tid = -1};
            gap->time = trace_context_find_thread(threads->context, gap->cpu, gap->time, &ran);
            call_stack_forget(&find_thread(threads, ran.tid, gap->cpu)->past.stack);
        }
        if (gap->cpu == part->segment->cpu && part->instructions)
            g_array_remove_index_fast(threads->gaps, i);
    }
}

/* A segment that starts in the midst of running code goes on from an earlier one, unless that was
 * lost. */
static void join_segments(ThreadPast *past, const FlowPart *part)
{
    FlowRange *start = part->segment->ranges.items + part->segment->start_in_flow;
    if (start < part->first || start >= part->end)
        return;
    if (past->next_ip == start->target)
        start->flags = 0;
    else
        call_stack_forget(&past->stack);
}

TracedThread *traced_threads_enter(TracedThreads *threads, const FlowPart *part)
{
    TracedThread *thread = find_thread(threads, part->thread.tid, part->segment->cpu);
    const ThreadView view =
        model_thread(threads->model, part->thread.pid, part->thread.tid, part_time(part));
    const Execution *execution = view.life ? thread_execution_at(view.life, part_time(part)) : NULL;
    /* After an exec, or when the id is another thread's, the old calls never return. */
    if (thread->life && (view.life != thread->life || execution != thread->execution))
        call_stack_clear(&thread->past.stack);
    thread->life = view.life;
    thread->execution = execution;
    follow_gaps(threads, part);
    join_segments(&thread->past, part);
    return thread;
}

/* Missing code hides nothing of other threads. */
static bool is_loss(const FlowPart *part, const FlowRange *range)
{
    return range->flags & RANGE_IS_GAP &&
           g_array_index(part->segment->events, TraceEvent, range->target).detail !=
               TRACE_ERROR_NO_CODE;
}

void traced_threads_leave(TracedThreads *threads, TracedThread *thread, const FlowPart *part,
                          const SynthesizedEvents *events)
{
    thread_past_pass(&thread->past, part, events);
    const FlowRange *last = part->end - 1;
    while (last >= part->first && !last->count && !(last->flags & (IP_BRANCH | RANGE_IS_GAP)))
        last--;
    if (last < part->first)
        return;
    thread->past.next_ip = last->flags & (IP_TRACE_END | RANGE_IS_GAP) ? 0
                           : last->flags & IP_BRANCH                   ? last->target
                                                                       : range_return_address(last);
    bool is_open = false;
    FOR_EACH(OpenGap, gap, threads->gaps)
        is_open |= gap->cpu == part->segment->cpu;
    if (is_loss(part, last) && !is_open)
        ARRAY_ADD(OpenGap, threads->gaps, .cpu = part->segment->cpu, .time = last->time);
}
