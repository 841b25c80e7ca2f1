#include "commands/kwork/work_sums.h"

static void add_run(void *context, const WorkRun *run)
{
    WorkSums *sums = context;
    if (sums->is_of_delays && !run->raised_at) {
        sums->unraised += run->work->class != WORK_IRQ;
        return;
    }
    const u64 start = sums->is_of_delays ? run->raised_at : run->start;
    const u64 length = time_between(start, sums->is_of_delays ? run->start : run->end);
    const u32 key[] = {run->work->index, run->cpu};
    WorkSum *row = intern(sums->table, key, sizeof key);
    row->work = run->work;
    row->cpu = run->cpu;
    if (!row->durations.count || length > row->durations.most)
        row->longest_start = start;
    stats_add(&row->durations, length);
}

typedef struct {
    KeyList keys;
    bool is_of_delays;
} Order;

static void get_keys(const WorkSum *row, const Order *order, u64 keys[SUM_KEYS])
{
    keys[SUM_MAIN] = order->is_of_delays ? stats_mean(&row->durations) : row->durations.total;
    keys[SUM_MAX] = row->durations.most;
    keys[SUM_COUNT] = row->durations.count;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const Order *order = context;
    u64 a[SUM_KEYS], b[SUM_KEYS];
    get_keys(*(WorkSum *const *)left, order, a);
    get_keys(*(WorkSum *const *)right, order, b);
    return key_list_compare(&order->keys, a, b);
}

void work_sums_read(WorkSums *sums, WorkQuery query, bool of_delays, KeyList order)
{
    *sums = (WorkSums){.is_of_delays = of_delays, .table = intern_table_new(sizeof(WorkSum))};
    query.on_run = add_run;
    query.context = sums;
    sums->works = works_read(&query);
    sums->span = admitted_length(query.filter, sums->works.first, sums->works.last);
    for (unsigned key = 0; key < SUM_KEYS; key++)
        key_list_add(&order, key);
    sums->rows = g_ptr_array_copy(intern_values(sums->table), NULL, NULL);
    g_ptr_array_sort_with_data(sums->rows, compare_rows,
                               &(Order){.keys = order, .is_of_delays = of_delays});
}

void work_sums_clear(WorkSums *sums)
{
    g_ptr_array_unref(sums->rows);
    intern_table_free(sums->table);
    works_clear(&sums->works);
}
