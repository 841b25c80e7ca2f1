#include "commands/sched/sched_text.h"

void replay_plan_write(const ReplayPlan *plan, GString *out)
{
    g_string_append_printf(out,
                           "nr_run_events:        %" PRIu64 "\nnr_sleep_events:      %" PRIu64
                           "\nnr_wakeup_events:     %" PRIu64 "\n",
                           plan->counts[ACTION_RUN],
                           plan->counts[ACTION_SLEEP] + plan->counts[ACTION_WAIT],
                           plan->counts[ACTION_WAKE]);
    unsigned number = 0;
    FOR_EACH(ReplayTask, replayed, plan->tasks)
        if (replayed->task && replayed->actions->len)
            g_string_append_printf(out, "task %6u (%20s:%10d), nr_events: %u\n", number++,
                                   replayed->task->comm, replayed->task->tid,
                                   replayed->actions->len);
    text_add(out, "recorded: ");
    text_milliseconds(out, time_between(plan->first, plan->last), 0);
    text_add(out, " ms, cpu: ");
    text_milliseconds(out, plan->run, 0);
    text_add(out, " ms\n");
    text_repeat(out, '-', 60);
    text_char(out, '\n');
}

void replay_times_write(const ReplayTimes *last, const ReplayTimes *total, u64 count, GString *out)
{
    const double ms = NS_PER_MS, runs = (double)count;
    g_string_append_printf(out, "#%-3" PRIu64 ": %.3f, ravg: %.2f, cpu: %.2f / %.2f\n", count,
                           (double)last->elapsed / ms, (double)total->elapsed / ms / runs,
                           (double)last->cpu / ms, (double)total->cpu / ms / runs);
}
