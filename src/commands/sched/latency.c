#include "commands/sched/latency.h"

const char *const latency_key_names[LATENCY_KEYS + 1] = {
    [LATENCY_AVERAGE] = "avg",     [LATENCY_MAX] = "max", [LATENCY_SWITCHES] = "switch",
    [LATENCY_RUNTIME] = "runtime", [LATENCY_TID] = "pid",
};

static void row_clear(void *row)
{
    g_clear_pointer(&((LatencyRow *)row)->delays, g_array_unref);
}

static void handle_event(void *context, const SchedEvent *event)
{
    GArray *rows = context;
    const Task *task = event->task;
    if (task_is_idle(task) || event->kind == SCHED_FORK || event->kind == SCHED_MIGRATION ||
        event->kind == SCHED_WAKEUP)
        return;
    LatencyRow *row = ARRAY_SLOT(LatencyRow, rows, task->number);
    row->task = task;
    row->task_count = 1;
    row->runtime += event->runtime;
    if (event->kind == SCHED_SWITCH && task->slice.start)
        row->on_cpu += time_between(task->slice.start, event->time);
    if (event->kind != SCHED_SWITCH_IN)
        return;
    row->switches++;
    const u64 delay = slice_delay(&task->slice);
    if (delay == UNKNOWN_DURATION)
        return;
    if (!row->delay.count || delay > row->delay.most)
        row->longest_start = task->slice.ready_at;
    stats_add(&row->delay, delay);
    row->delays = g_array_append_val(row->delays ?: ARRAY_OF(u64), delay);
}

static void merge_row(LatencyRow *row, LatencyRow *other)
{
    row->task_count++;
    row->runtime += other->runtime;
    row->switches += other->switches;
    if (!row->delay.count || other->delay.most > row->delay.most)
        row->longest_start = other->longest_start;
    stats_merge(&row->delay, &other->delay);
    if (other->delays)
        row->delays = g_array_append_vals(row->delays ?: ARRAY_OF(u64), other->delays->data,
                                          other->delays->len);
    other->task = NULL;
}

#define SORT_KEYS(row)                                                                            \
    ((const u64[]){stats_mean(&(row)->delay), (row)->delay.most, (row)->switches, (row)->runtime, \
                   (u64)(row)->task->tid})

static int compare_rows(const void *left, const void *right, void *order)
{
    const LatencyRow *a = left, *b = right;
    return a->task && b->task ? key_list_compare(order, SORT_KEYS(a), SORT_KEYS(b))
                              : COMPARE(!a->task, !b->task);
}

static int compare_delays(const void *a, const void *b)
{
    return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

static void sort_delays(void *rows, size_t index, G_GNUC_UNUSED unsigned worker)
{
    GArray *delays = g_array_index((GArray *)rows, LatencyRow, index).delays;
    if (delays)
        g_array_sort(delays, compare_delays);
}

GArray *latency_read(Schedule *schedule, const LatencyOptions *options)
{
    GArray *rows = ARRAY_OF(LatencyRow);
    g_array_set_clear_func(rows, row_clear);
    schedule_read(schedule, handle_event, rows);

    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    guint count = 0;
    FOR_EACH(LatencyRow, row, rows) {
        if (!row->task || !schedule_records_task(schedule, row->task)) {
            row->task = NULL;
            continue;
        }
        /* A task may be charged from another CPU, by one that was not recorded. */
        row->runtime = schedule->has_runtimes && !schedule->is_partial ? row->runtime : row->on_cpu;
        LatencyRow *same_name =
            options->by_thread ? NULL : g_hash_table_lookup(by_name, row->task->comm);
        if (same_name)
            merge_row(same_name, row);
        else
            g_hash_table_insert(by_name, (char *)row->task->comm, row);
        count += !same_name;
    }
    KeyList order = options->order;
    for (LatencyKey key = 0; key < LATENCY_KEYS; key++)
        key_list_add(&order, key);
    g_array_sort_with_data(rows, compare_rows, &order);
    g_array_set_size(rows, count);
    pool_run(schedule->session->pool, sort_delays, rows, count);
    return rows;
}

u64 latency_percentile(const LatencyRow *row, unsigned percent)
{
    return row->delays
               ? g_array_index(row->delays, u64, ((u64)row->delays->len * percent + 99) / 100 - 1)
               : 0;
}

LatencyHistogram latency_histogram(const GArray *rows, BucketScale scale)
{
    enum { LINEAR_STEP = 100000 };
    LatencyHistogram histogram = {0};
    for (u64 i = 0; i < LATENCY_BUCKETS; i++)
        histogram.starts[i] = scale == BUCKETS_LINEAR ? i * LINEAR_STEP : BIT(i) / 2 * 1000;
    FOR_EACH(LatencyRow, row, rows) {
        unsigned bucket = 0;
        for (guint i = 0; i < row->delay.count; i++) {
            while (bucket + 1 < LATENCY_BUCKETS &&
                   g_array_index(row->delays, u64, i) >= histogram.starts[bucket + 1])
                bucket++;
            histogram.counts[bucket]++;
        }
    }
    return histogram;
}
