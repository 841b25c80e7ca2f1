/* A timechart's lanes for each thread: its states, and its I/O. */
#include "profile/sched/lanes.h"

#include <errno.h>

/* The time before a slice, or after a task's last one. Any time may be 0, for unknown. */
static void add_wait(const Timechart *chart, GArray *bars, u64 blocked_at, u64 ready_at,
                     const CpuSlice *next)
{
    const u64 end = next ? next->start : UINT64_MAX;
    if (blocked_at)
        timechart_add_bar(chart, bars,
                          (Bar){.start = blocked_at,
                                .end = ready_at ?: end,
                                .kind = BAR_BLOCKED,
                                .level = 1,
                                .slice = next});
    if (ready_at)
        timechart_add_bar(
            chart, bars,
            (Bar){.start = ready_at, .end = end, .kind = BAR_WAITING, .level = 1, .slice = next});
}

/* Returns a ChartThread for each task that ran. */
static GArray *running_tasks(const SystemHistory *history)
{
    g_autoptr(GArray) by_task = ARRAY_OF(ChartThread);
    FOR_EACH(CpuSlice, slice, history->cpus.slices) {
        const Task *task = slice->task;
        ChartThread *candidate = ARRAY_SLOT(ChartThread, by_task, task->number);
        const u64 length =
            time_between(MAX(slice->start, history->first), MIN(slice->end, history->last));
        const double percent = percent_of(length, history->last - history->first);
        *candidate = (ChartThread){.thread = task,
                                   .comm = task->comm,
                                   .pid = task->pid,
                                   .tid = task->tid,
                                   .percent = candidate->percent + percent};
    }
    GArray *candidates = ARRAY_OF(ChartThread);
    FOR_EACH(ChartThread, candidate, by_task)
        if (candidate->thread)
            g_array_append_vals(candidates, candidate, 1);
    return candidates;
}

void timechart_add_tasks(Timechart *chart)
{
    const CpuHistory *history = &chart->history->cpus;
    g_autoptr(GArray) chosen = running_tasks(chart->history);
    g_autofree GArray **bars_of = g_new0(GArray *, history->schedule.task_count + 1);
    timechart_choose_threads(chart, chosen);
    FOR_EACH(ChartThread, candidate, chosen) {
        const Task *task = candidate->thread;
        bars_of[task->number] = ARRAY_OF(Bar);
        ARRAY_ADD(ChartLane, chart->lanes, .kind = LANE_TASK, .id = task->tid, .comm = task->comm,
                  .task = task, .bars = bars_of[task->number]);
    }
    FOR_EACH(CpuSlice, slice, history->slices) {
        GArray *bars = bars_of[slice->task->number];
        if (!bars)
            continue;
        add_wait(chart, bars, slice->blocked_at, cpu_slice_ready_at(slice), slice);
        timechart_add_bar(chart, bars, timechart_running_bar(chart, slice));
    }
    FOR_EACH(ChartThread, candidate, chosen) {
        const Task *task = candidate->thread;
        if (!task->slice.start && task->cpu >= 0) /* or else it never left its CPU */
            add_wait(chart, bars_of[task->number], slice_blocked_at(&task->slice),
                     task->slice.ready_at, NULL);
    }
}

/* A short call is stretched so that it shows, but never over the next. */
static void add_call(const Timechart *chart, GArray *bars, const IoCall *call)
{
    const TimechartOptions *options = chart->options;
    const u64 end = call->end ?: chart->history->last;
    const Bar bar = {.start = call->start,
                     .end = MAX(end, call->start + options->shortest_io),
                     .kind = call->error ? BAR_FAILED : (BarKind)(BAR_IO + call->kind),
                     .value = call->error ?: call->bytes,
                     .calls = 1,
                     .in_calls = time_between(call->start, end)};
    Bar *last = bars->len ? &g_array_index(bars, Bar, bars->len - 1) : NULL;
    if (last && last->kind == bar.kind && (!call->error || last->value == bar.value) &&
        time_between(last->end, bar.start) <= options->io_merge_distance) {
        last->end = MAX(last->start, MIN(bar.end, chart->history->last));
        last->value += call->bytes;
        last->calls++;
        last->in_calls += bar.in_calls;
        return;
    }
    if (last)
        last->end = MAX(last->start, MIN(last->end, bar.start));
    timechart_add_bar(chart, bars, bar);
}

static GArray *io_bars(const Timechart *chart, const IoThread *thread)
{
    GArray *bars = ARRAY_OF(Bar);
    FOR_EACH(IoCall, call, thread->calls)
        if (!chart->options->skips_eagain || call->error != EAGAIN)
            add_call(chart, bars, call);
    u64 largest = 0;
    FOR_EACH(Bar, bar, bars)
        largest = bar->kind == BAR_FAILED ? largest : MAX(largest, bar->value);
    bars_set_levels(bars, largest);
    return bars;
}

void timechart_add_io(Timechart *chart)
{
    const GPtrArray *threads = intern_values(chart->history->io_threads);
    u64 calls = 0, bytes = 0;
    FOR_EACH_POINTER(IoThread, thread, threads) {
        calls += thread->calls->len;
        bytes += thread->bytes;
    }
    g_autoptr(GArray) chosen = ARRAY_OF(ChartThread);
    FOR_EACH_POINTER(IoThread, thread, threads)
        if (thread->calls->len)
            ARRAY_ADD(ChartThread, chosen, .thread = thread, .comm = thread->comm,
                      .pid = thread->pid, .tid = thread->tid,
                      .percent = MAX(percent_of(thread->calls->len, calls),
                                     percent_of(thread->bytes, bytes)));
    timechart_choose_threads(chart, chosen);
    FOR_EACH(ChartThread, candidate, chosen)
        ARRAY_ADD(ChartLane, chart->lanes, .kind = LANE_IO, .id = candidate->tid,
                  .comm = candidate->comm, .bars = io_bars(chart, candidate->thread));
}
