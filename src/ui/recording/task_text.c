#include "ui/recording/task_text.h"

void task_write(const Task *task, GString *out)
{
    if (task_is_idle(task)) {
        text_add(out, "<idle>");
        return;
    }
    text_add(out, task->comm);
    text_char(out, '[');
    text_signed(out, task->tid, 0);
    if (task->pid > 0 && task->pid != task->tid) {
        text_char(out, '/');
        text_signed(out, task->pid, 0);
    }
    text_char(out, ']');
}

json_t *task_json(const Task *task)
{
    return json_pack("{ss si so?}", "comm", task->comm, "tid", task->tid, "pid",
                     task->pid > 0 ? json_integer(task->pid) : NULL);
}

void length_write(u64 ns, int width, GString *out)
{
    if (ns == UNKNOWN_LENGTH)
        text_padded(out, "-", width);
    else
        text_milliseconds(out, ns, width);
}

json_t *length_json(u64 ns)
{
    return ns == UNKNOWN_LENGTH ? json_null() : json_count(ns);
}

json_t *schedule_losses_json(const Schedule *schedule)
{
    return json_pack("{so so}", "lost_samples",
                     json_count(record_stats_lost(&schedule->session->stats)), "unseen_arrivals",
                     json_count(schedule->gaps));
}
