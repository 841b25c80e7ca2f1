#include "ui/timechart/box_title.h"

#include "base/text.h"
#include "ui/timechart/bar_text.h"

static void write_task(const char *before, const Task *task, GString *out)
{
    g_string_append_printf(out, "%s%s (%d)", before, task->comm, task->tid);
}

static void write_stack(const char *stack, GString *out)
{
    if (stack)
        text_add(g_string_append(out, "\nin "), stack);
}

static void write_waker(const CpuSlice *slice, GString *out)
{
    if (slice->wakeup.task)
        write_task("\nwoken by ", slice->wakeup.task, out);
    else if (slice->wakeup.time)
        text_add(out, "\nwoken by an interrupt");
    write_stack(slice->wakeup.stack, out);
}

static void write_details(const Bar *bar, GString *out)
{
    const CpuSlice *slice = bar->slice;
    if (bar_is_running(bar)) {
        write_task("\n", slice->task, out);
        g_string_append_printf(out, " on CPU %u", slice->cpu);
    } else if (bar->kind == BAR_BLOCKED) {
        write_stack(slice->left_in, out);
    } else if (slice->preemptor) {
        write_task("\npreempted by ", slice->preemptor, out);
        write_stack(slice->left_in, out);
    } else {
        write_waker(slice, out);
    }
}

void box_write_title(const Box *box, GString *out)
{
    const Bar *bar = box->bar;
    g_string_append_printf(out, "%s: ", bar_styles[box->kind].name);
    if (!bar) {
        g_string_append_printf(out, "%" PRIu64 " time%s, for ", box->count, plural(box->count));
        text_duration_in_words(out, box->total);
        text_add(out, " of ");
    }
    if (bar && bar->kind >= BAR_IDLE_STATE)
        bar_write_value(bar, out);
    if (!bar || bar->kind < BAR_IO) {
        text_add(out, bar && bar->kind >= BAR_IDLE_STATE ? ", " : "");
        text_duration_in_words(out, box->end - box->start);
    }
    text_time(g_string_append(out, " from "), box->start, 0, false);
    if (bar && bar->kind < BAR_UNRECORDED && bar->slice)
        write_details(bar, out);
}

void wakeup_write_title(const CpuSlice *woken, GString *out)
{
    write_task("", woken->task, out);
    text_time(g_string_append(out, " at "), woken->wakeup.time, 0, false);
    write_waker(woken, out);
}
