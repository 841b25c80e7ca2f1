/* A timechart's lanes for each CPU: its tasks, its idle states and its frequency. */
#include "perfdata/topology.h"
#include "profile/sched/lanes.h"

/* While a lane is being made, this marks where its CPU was idle. */
#define IDLE BAR_KINDS

static GArray *bars_of(GArray *by_cpu, u32 cpu)
{
    GArray **bars = ARRAY_SLOT(GArray *, by_cpu, cpu);
    return *bars = *bars ?: ARRAY_OF(Bar);
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const Bar *)a)->start, ((const Bar *)b)->start);
}

/* Idle time is left blank, and the time of which nothing is known gets bars. */
static GArray *mark_gaps(const Timechart *chart, GArray *known)
{
    GArray *bars = ARRAY_OF(Bar);
    u64 reached = 0;
    g_array_sort(known, compare_starts);
    FOR_EACH(Bar, bar, known) {
        timechart_add_bar(
            chart, bars,
            (Bar){.start = reached, .end = bar->start, .kind = BAR_UNRECORDED, .level = 1});
        bar->start = MAX(bar->start, reached);
        if (bar->kind != IDLE)
            timechart_add_bar(chart, bars, *bar);
        reached = MAX(reached, bar->end);
    }
    timechart_add_bar(
        chart, bars,
        (Bar){.start = reached, .end = UINT64_MAX, .kind = BAR_UNRECORDED, .level = 1});
    return bars;
}

static void add_schedule(Timechart *chart)
{
    const CpuHistory *history = &chart->history->cpus;
    g_autoptr(GArray) by_cpu = ARRAY_OF(GArray *);
    FOR_EACH(CpuSlice, slice, history->slices)
        timechart_add_bar(chart, bars_of(by_cpu, slice->cpu), timechart_running_bar(chart, slice));
    FOR_EACH(IdleTime, idle, history->idle_times)
        timechart_add_bar(chart, bars_of(by_cpu, idle->cpu),
                          (Bar){.start = idle->start, .end = idle->end, .kind = IDLE});
    for (guint cpu = 0; cpu < by_cpu->len; cpu++) {
        g_autoptr(GArray) known = g_array_index(by_cpu, GArray *, cpu);
        if (known)
            ARRAY_ADD(ChartLane, chart->lanes, .kind = LANE_CPU, .id = (i32)cpu,
                      .bars = mark_gaps(chart, known));
    }
}

static void add_power(Timechart *chart, const PowerHistory *history, LaneKind lane, BarKind kind)
{
    const guint first = chart->lanes->len;
    u64 largest = 0;
    for (guint cpu = 0; cpu < history->len; cpu++) {
        const GArray *spans = history->pdata[cpu];
        if (!spans || !spans->len)
            continue;
        GArray *bars = ARRAY_OF(Bar);
        FOR_EACH(PowerSpan, span, spans) {
            timechart_add_bar(chart, bars,
                              (Bar){.start = span->start,
                                    .end = span->end ?: UINT64_MAX,
                                    .kind = kind,
                                    .value = span->value});
            largest = MAX(largest, span->value);
        }
        ARRAY_ADD(ChartLane, chart->lanes, .kind = lane, .id = (i32)cpu, .bars = bars);
    }
    for (guint i = first; i < chart->lanes->len; i++)
        bars_set_levels(g_array_index(chart->lanes, ChartLane, i).bars, largest);
}

static int compare_lanes(const void *left, const void *right, void *topology)
{
    const ChartLane *a = left, *b = right;
    const GArray *places = topology;
    const CpuPlace unknown = {.socket = INT32_MAX};
    const CpuPlace *x = (guint)a->id < places->len ? &g_array_index(places, CpuPlace, a->id)
                                                   : &unknown,
                   *y = (guint)b->id < places->len ? &g_array_index(places, CpuPlace, b->id)
                                                   : &unknown;
    return COMPARE(x->socket, y->socket)
               ?: COMPARE(x->die, y->die)
               ?: COMPARE(x->core, y->core) ?: COMPARE(a->id, b->id) ?: COMPARE(a->kind, b->kind);
}

void timechart_add_cpus(Timechart *chart)
{
    const SystemHistory *history = chart->history;
    if (history->cpus.slices)
        add_schedule(chart);
    if (!chart->options->omits_power) {
        add_power(chart, history->idle_states, LANE_IDLE_STATES, BAR_IDLE_STATE);
        add_power(chart, history->frequencies, LANE_FREQUENCY, BAR_FREQUENCY);
    }
    g_autoptr(GArray) places = chart->options->follows_topology
                                   ? topology_read(history->state.session->header)
                                   : ARRAY_OF(CpuPlace);
    g_array_sort_with_data(chart->lanes, compare_lanes, places);
}
