#include "ui/page/page_cpus.h"

#include "ui/json_text.h"
#include "ui/page/page_timechart.h"

/* This many take about 4 MB of the page. */
enum { MOST_SLICES = 250000 };
enum { NO_TASK = -1, BY_INTERRUPT = -2 };

typedef struct {
    GArray *numbers; /* in the page, from 1; by task */
    json_t *list;
} Tasks;

static i64 task_number(Tasks *tasks, const Task *task)
{
    u32 *number = ARRAY_SLOT(u32, tasks->numbers, task->number);
    if (!*number) {
        json_array_append_new(tasks->list,
                              json_pack("{ss si}", "name", task->comm, "tid", task->tid));
        *number = (u32)json_array_size(tasks->list);
    }
    return *number - 1;
}

static void write_idle_times(const GArray *all, u64 start, u64 end, GString *out)
{
    const IdleTime *idle = (const IdleTime *)all->data;
    size_t count = 0;
    while (count < all->len && idle[count].end <= end)
        count++;
    json_text_add(out, "\"idle\":{");
    JSON_COLUMN(out, "gap", i, count)
        json_text_number(out, (i64)(idle[i].end - (i ? idle[i - 1].end : start)));
    JSON_COLUMN(out, "length", i, count)
        json_text_count(out, time_between(MAX(idle[i].start, start), idle[i].end));
    JSON_COLUMN(out, "cpu", i, count)
        json_text_count(out, idle[i].cpu);
    text_char(out, '}');
}

void page_cpus_write(const CpuHistory *history, const Timechart *chart, u64 start, GString *out)
{
    g_autoptr(GArray) none = ARRAY_OF(CpuSlice);
    const GArray *slices = history->slices ?: none;
    const CpuSlice *slice = (const CpuSlice *)slices->data;
    const size_t count = MIN(slices->len, MOST_SLICES);
    g_autoptr(GArray) numbers = ARRAY_OF(u32);
    Tasks tasks = {.numbers = numbers, .list = json_array()};
    text_char(out, '{');
    JSON_COLUMN(out, "gap", i, count)
        json_text_number(out, (i64)(slice[i].start - (i ? slice[i - 1].start : start)));
    JSON_COLUMN(out, "length", i, count)
        json_text_count(out, slice[i].end - slice[i].start);
    JSON_COLUMN(out, "cpu", i, count)
        json_text_count(out, slice[i].cpu);
    JSON_COLUMN(out, "task", i, count)
        json_text_number(out, task_number(&tasks, slice[i].task));
    JSON_COLUMN(out, "state", i, count)
        json_text_value(out, json_string(slice[i].end_state.letters));
    JSON_COLUMN(out, "delay", i, count)
        json_text_number(out, (i64)slice[i].delay);
    JSON_COLUMN(out, "waker", i, count)
        json_text_number(out, slice[i].wakeup.task   ? task_number(&tasks, slice[i].wakeup.task)
                              : slice[i].wakeup.time ? BY_INTERRUPT
                                                     : NO_TASK);
    JSON_COLUMN(out, "wakerCpu", i, count)
        json_text_count(out, slice[i].wakeup.cpu);
    JSON_COLUMN(out, "preemptor", i, count)
        json_text_number(out,
                         slice[i].preemptor ? task_number(&tasks, slice[i].preemptor) : NO_TASK);
    const u64 end = count < slices->len ? slice[count].start : UINT64_MAX;
    write_idle_times(history->idle_times ?: none, start, end, out);
    if (chart)
        page_timechart_write(chart, start, end, out);
    json_text_members(out, json_pack("{so sb sI}", "tasks", tasks.list, "isPartial",
                                     history->schedule.is_partial, "omitted",
                                     (json_int_t)(slices->len - count)));
    text_char(out, '}');
}
