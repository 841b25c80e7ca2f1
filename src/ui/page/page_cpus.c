#include "ui/page/page_cpus.h"

#include "profile/sched/cpu_history.h"

/* This many take about 3 MB of the page. */
enum { MOST_SLICES = 250000 };
enum { NOT_WOKEN = -1, BY_INTERRUPT = -2 };

typedef struct {
    GArray *numbers; /* in the page, from 1; by task */
    json_t *list;
} Tasks;

static i64 number_of(Tasks *tasks, const Task *task)
{
    u32 *number = ARRAY_SLOT(u32, tasks->numbers, task->number);
    if (!*number) {
        json_array_append_new(tasks->list,
                              json_pack("{ss si}", "name", task->comm, "tid", task->tid));
        *number = (u32)json_array_size(tasks->list);
    }
    return *number - 1;
}

void page_cpus_add(PageData *page, const GArray *slices, u64 start)
{
    const CpuSlice *slice = (const CpuSlice *)slices->data;
    const size_t count = MIN(slices->len, MOST_SLICES);
    g_autoptr(GArray) numbers = ARRAY_OF(u32);
    Tasks tasks = {.numbers = numbers, .list = json_array()};
    GString *out = g_string_assign(page->schedule, "{");
    JSON_COLUMN(out, "gap", i, count)
        json_text_number(out, (i64)(slice[i].start - (i ? slice[i - 1].start : start)));
    JSON_COLUMN(out, "length", i, count)
        json_text_count(out, slice[i].end - slice[i].start);
    JSON_COLUMN(out, "cpu", i, count)
        json_text_count(out, slice[i].cpu);
    JSON_COLUMN(out, "task", i, count)
        json_text_number(out, number_of(&tasks, slice[i].task));
    JSON_COLUMN(out, "state", i, count)
        json_text_value(out, json_string(slice[i].end_state.letters));
    JSON_COLUMN(out, "delay", i, count)
        json_text_number(out, (i64)slice[i].delay);
    JSON_COLUMN(out, "waker", i, count)
        json_text_number(out, slice[i].wakeup.task   ? number_of(&tasks, slice[i].wakeup.task)
                              : slice[i].wakeup.time ? BY_INTERRUPT
                                                     : NOT_WOKEN);
    JSON_COLUMN(out, "wakerCpu", i, count)
        json_text_count(out, slice[i].wakeup.cpu);
    json_text_members(out, json_pack("{so sI}", "tasks", tasks.list, "omitted",
                                     (json_int_t)(slices->len - count)));
    text_char(out, '}');
}
