#include "base/text.h"
#include "commands/sched/replay.h"
#include "commands/sched/sched_text.h"

static void write_plan(const ReplayPlan *plan, GString *out)
{
    g_string_append_printf(out,
                           "nr_run_events:        %" PRIu64 "\nnr_sleep_events:      %" PRIu64
                           "\nnr_wakeup_events:     %" PRIu64 "\n",
                           plan->counts[ACTION_RUN],
                           plan->counts[ACTION_SLEEP] + plan->counts[ACTION_WAIT],
                           plan->counts[ACTION_WAKE]);
    unsigned number = 0;
    FOR_EACH(Role, role, plan->roles)
        if (role->task && role->actions->len)
            g_string_append_printf(out, "task %6u (%20s:%10d), nr_events: %u\n", number++,
                                   role->task->comm, role->task->tid, role->actions->len);
    text_add(out, "recorded: ");
    text_milliseconds(out, time_between(plan->first, plan->last), 0);
    text_add(out, " ms, cpu: ");
    text_milliseconds(out, plan->run, 0);
    text_add(out, " ms\n");
    text_repeat(out, '-', 60);
    text_char(out, '\n');
}

bool replay_write(const SchedView *view, u64 repeats, GError **error)
{
    g_auto(ReplayPlan) plan;
    replay_plan_init(&plan);
    if (!schedule_read(view->schedule, view->session, view->filter, replay_plan_listen, &plan,
                       error))
        return false;
    replay_plan_finish(&plan, view->schedule);
    g_autoptr(GString) out = g_string_new(NULL);
    write_plan(&plan, out);

    Performance last, all = {0};
    for (u64 done = 1; terminal_write(view->terminal, out) && (!repeats || done <= repeats);
         done++) {
        if (!replay_perform(&plan, &last, error))
            return false;
        all = (Performance){all.elapsed + last.elapsed, all.cpu + last.cpu};
        const double ms = NS_PER_MS, runs = (double)done;
        g_string_append_printf(out, "#%-3" PRIu64 ": %.3f, ravg: %.2f, cpu: %.2f / %.2f\n", done,
                               (double)last.elapsed / ms, (double)all.elapsed / ms / runs,
                               (double)last.cpu / ms, (double)all.cpu / ms / runs);
    }
    return true;
}
