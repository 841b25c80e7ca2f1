#include "profile/sched/timechart.h"

#include "base/text.h"

/* A thread that is this active has a lane, however many others have. */
#define ACTIVE_PERCENT 1.0
/* The height of the smallest value. */
#define LOWEST_LEVEL 0.2

void timechart_add_bar(const Timechart *chart, GArray *bars, Bar bar)
{
    bar.start = MAX(bar.start, chart->history->first);
    bar.end = MIN(bar.end, chart->history->last);
    if (bar.start < bar.end)
        g_array_append_val(bars, bar);
}

Bar timechart_running_bar(const Timechart *chart, const CpuSlice *slice)
{
    const TimechartOptions *options = chart->options;
    const bool is_highlighted =
        options->highlighted_length
            ? slice->end - slice->start > options->highlighted_length
            : options->highlighted_name && strstr(slice->task->comm, options->highlighted_name);
    return (Bar){.start = slice->start,
                 .end = slice->end,
                 .kind = is_highlighted ? BAR_HIGHLIGHTED : BAR_RUNNING,
                 .level = 1,
                 .slice = slice};
}

void bars_set_levels(GArray *bars, u64 largest_value)
{
    FOR_EACH(Bar, bar, bars) {
        const double share = MIN(percent_of(bar->value, largest_value) / 100, 1);
        bar->level = (float)(LOWEST_LEVEL + (1 - LOWEST_LEVEL) * (largest_value ? share : 1));
    }
}

static bool is_named(const ChartThread *candidate, const GPtrArray *processes)
{
    char pid[16], tid[16];
    g_snprintf(pid, sizeof pid, "%d", candidate->pid);
    g_snprintf(tid, sizeof tid, "%d", candidate->tid);
    FOR_EACH_POINTER(char, list, processes)
        if (str_equal(list, candidate->comm) || text_list_has(list, ",", candidate->comm) ||
            text_list_has(list, ",", pid) || text_list_has(list, ",", tid))
            return true;
    return false;
}

static int compare_activity(const void *a, const void *b)
{
    return COMPARE(((const ChartThread *)b)->percent, ((const ChartThread *)a)->percent);
}

static int compare_places(const void *left, const void *right)
{
    const ChartThread *a = left, *b = right;
    return COMPARE(a->percent < ACTIVE_PERCENT, b->percent < ACTIVE_PERCENT) ?: COMPARE(a->pid < 0 ? a->tid : a->pid, b->pid < 0 ? b->tid : b->pid)
               ?: COMPARE(a->tid, b->tid);
}

void timechart_choose_threads(Timechart *chart, GArray *candidates)
{
    const TimechartOptions *options = chart->options;
    guint kept = 0;
    g_array_sort(candidates, compare_activity);
    FOR_EACH(ChartThread, candidate, candidates)
        if (options->processes->len
                ? is_named(candidate, options->processes)
                : kept < options->least_threads || candidate->percent >= ACTIVE_PERCENT)
            g_array_index(candidates, ChartThread, kept++) = *candidate;
    chart->omitted_threads += candidates->len - kept;
    g_array_set_size(candidates, kept);
    g_array_sort(candidates, compare_places);
}

void timechart_clear(Timechart *chart)
{
    FOR_EACH(ChartLane, lane, chart->lanes)
        g_array_unref(lane->bars);
    g_array_unref(chart->lanes);
}
