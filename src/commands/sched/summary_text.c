#include "commands/sched/summary_text.h"

#include "ui/recording/task_text.h"

static void write_heading(const SchedSummary *summary, bool by_state, GString *out)
{
    const char *kind = summary->is_of_idleness ? "idle" : "run";
    g_string_append_printf(out, "\n%s summary\n%30s  parent  %9s  %6s-time",
                           summary->is_of_idleness ? "Idle-time"
                           : by_state              ? "Wait-time"
                                                   : "Runtime",
                           "comm", summary->is_of_idleness ? "sched-out" : "sched-in", kind);
    if (by_state)
        text_add(out, "      sleep      iowait     preempt       delay\n");
    else
        g_string_append_printf(out, "%*s-%s%*s-%s%*s-%s  stddev  migrations\n",
                               10 - (int)strlen(kind), "min", kind, 11 - (int)strlen(kind), "avg",
                               kind, 11 - (int)strlen(kind), "max", kind);
    g_string_append_printf(out, "%49s%13s%11s%12s%12s%s\n", "(count)", "(msec)", "(msec)", "(msec)",
                           "(msec)", by_state ? "      (msec)" : "       %");
    text_repeat(out, '-', 117);
    text_char(out, '\n');
}

static void write_task(const TaskSummary *row, bool by_state, GString *out)
{
    const size_t start = out->len;
    task_write(row->task, out);
    text_align(out, start, 30);
    g_string_append_printf(out, " %7d %10" PRIu64 " ", row->task->parent, row->switches);
    text_milliseconds(out, row->run.total, 12);
    const u64 waits[] = {row->asleep, row->uninterruptible, row->preempted, row->delayed},
              runs[] = {row->run.least, stats_mean(&row->run), row->run.most};
    for (size_t i = 0; i < (by_state ? G_N_ELEMENTS(waits) : G_N_ELEMENTS(runs)); i++) {
        text_char(out, ' ');
        text_milliseconds(out, by_state ? waits[i] : runs[i], i ? 11 : 10);
    }
    if (!by_state)
        g_string_append_printf(out, " %7.2f %7" PRIu64, stats_error(&row->run), row->migrations);
    text_char(out, '\n');
}

static void write_tasks(const SchedSummary *summary, bool have_exited, bool by_state, GString *out)
{
    const size_t start = out->len;
    FOR_EACH(TaskSummary, row, summary->tasks) {
        if (row->task->has_exited != have_exited)
            continue;
        if (have_exited && out->len == start)
            text_add(out, "\nTerminated tasks:\n");
        write_task(row, by_state, out);
    }
    if (!have_exited && out->len == start)
        text_add(out, "<no still running tasks>\n");
}

static void write_cpus(const SchedSummary *summary, GString *out)
{
    const u64 span = time_between(summary->first, summary->last);
    text_add(out, "\nIdle stats:\n");
    for (guint i = 0; i < summary->cpus->len; i++) {
        const CpuSummary *cpu = &g_array_index(summary->cpus, CpuSummary, i);
        if (!cpu->switches)
            continue;
        g_string_append_printf(out, "    CPU %2u idle for ", i);
        text_milliseconds(out, cpu->idle, 10);
        g_string_append_printf(out, "  msec  (%6.2f%%)\n", percent_of(cpu->idle, span));
    }
}

void sched_summary_write(const SchedSummary *summary, const Schedule *schedule, bool by_state,
                         GString *out)
{
    by_state &= !summary->is_of_idleness;
    write_heading(summary, by_state, out);
    write_tasks(summary, false, by_state, out);
    write_tasks(summary, true, by_state, out);
    if (!schedule->is_partial)
        write_cpus(summary, out);

    u64 switches = 0, run = 0;
    FOR_EACH(TaskSummary, row, summary->tasks) {
        switches += row->switches;
        run += row->run.total;
    }
    g_string_append_printf(out,
                           "\n    Total number of unique tasks: %u\nTotal number of context "
                           "switches: %" PRIu64 "\n%20s time (msec): ",
                           summary->tasks->len, switches,
                           summary->is_of_idleness ? "Total idle" : "Total run");
    text_milliseconds(out, run, 0);
    text_add(out, "\n    Total scheduling time (msec): ");
    text_milliseconds(out, time_between(summary->first, summary->last), 0);
    g_string_append_printf(out, "  (x %u)\n", schedule->cpus->len);
}

static json_t *task_summary_json(const TaskSummary *row, bool is_of_idleness)
{
    json_t *object = task_json(row->task);
    json_object_update_new(
        object, json_pack("{so? sb so so}", "parent",
                          row->task->parent < 0 ? NULL : json_integer(row->task->parent), "exited",
                          row->task->has_exited, "switches", json_count(row->switches),
                          is_of_idleness ? "idle" : "run", json_stats(&row->run)));
    if (!is_of_idleness)
        json_object_update_new(
            object, json_pack("{so so so so so}", "migrations", json_count(row->migrations),
                              "sleep_ns", json_count(row->asleep), "iowait_ns",
                              json_count(row->uninterruptible), "preempt_ns",
                              json_count(row->preempted), "delay_ns", json_count(row->delayed)));
    return object;
}

json_t *sched_summary_json(const SchedSummary *summary, const Schedule *schedule)
{
    json_t *tasks = json_array(), *cpus = json_array();
    FOR_EACH(TaskSummary, row, summary->tasks)
        json_array_append_new(tasks, task_summary_json(row, summary->is_of_idleness));
    for (guint i = 0; i < summary->cpus->len; i++) {
        const CpuSummary *cpu = &g_array_index(summary->cpus, CpuSummary, i);
        if (cpu->switches && !schedule->is_partial)
            json_array_append_new(
                cpus, json_pack("{si so}", "cpu", (int)i, "idle_ns", json_count(cpu->idle)));
    }
    return json_pack("{so so so}", "span_ns",
                     json_count(time_between(summary->first, summary->last)), "tasks", tasks,
                     "cpus", cpus);
}
