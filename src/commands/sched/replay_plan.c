#include "commands/sched/replay_plan.h"

static void replay_task_clear(void *replayed)
{
    g_clear_pointer(&((ReplayTask *)replayed)->actions, g_array_unref);
}

void replay_plan_init(ReplayPlan *plan)
{
    *plan = (ReplayPlan){.tasks = ARRAY_OF(ReplayTask)};
    g_array_set_clear_func(plan->tasks, replay_task_clear);
}

void replay_plan_clear(ReplayPlan *plan)
{
    g_array_unref(plan->tasks);
}

static ReplayTask *replay_task_of(ReplayPlan *plan, const Task *task)
{
    ReplayTask *replayed = ARRAY_SLOT(ReplayTask, plan->tasks, task->number);
    if (!replayed->task)
        *replayed = (ReplayTask){
            .task = task, .actions = ARRAY_OF(ReplayAction), .planned_until = plan->first};
    return replayed;
}

static void add_action(ReplayPlan *plan, ReplayTask *replayed, ReplayAction action)
{
    ReplayAction *last = replayed->actions->len ? &g_array_index(replayed->actions, ReplayAction,
                                                                 replayed->actions->len - 1)
                                                : NULL;
    plan->run += action.kind == ACTION_RUN ? action.value : 0;
    /* Merge adjacent runs, and adjacent sleeps: preemption is for the scheduler to decide again. */
    if (last && last->kind == action.kind && action.kind <= ACTION_SLEEP) {
        last->value += action.value;
    } else if (action.value) {
        g_array_append_val(replayed->actions, action);
    }
}

static void advance_to(ReplayPlan *plan, ReplayTask *replayed, u64 until)
{
    add_action(plan, replayed,
               (ReplayAction){.kind = replayed->is_running ? ACTION_RUN : ACTION_SLEEP,
                              .value = time_between(replayed->planned_until, until)});
    replayed->planned_until = MAX(replayed->planned_until, until);
}

static void add_wakeup(ReplayPlan *plan, const SchedEvent *event)
{
    const TimeSlice *slice = &event->task->slice;
    if (slice->start || slice->wakeup.time != event->time || slice->wakeup.task != event->other)
        return;
    const u64 signal = replay_task_of(plan, event->task)->signal = ++plan->signals;
    ReplayTask *waker = replay_task_of(plan, event->other);
    advance_to(plan, waker, event->time);
    add_action(plan, waker,
               (ReplayAction){.kind = ACTION_WAKE, .target = event->task->number, .value = signal});
}

static void add_switch_in(ReplayPlan *plan, const SchedEvent *event)
{
    ReplayTask *replayed = replay_task_of(plan, event->task);
    replayed->is_running = false;
    if (replayed->signal)
        add_action(plan, replayed, (ReplayAction){.kind = ACTION_WAIT, .value = replayed->signal});
    else
        advance_to(plan, replayed, event->task->slice.ready_at ?: event->time);
    *replayed = (ReplayTask){.task = replayed->task,
                             .actions = replayed->actions,
                             .planned_until = event->time,
                             .is_running = true};
}

void replay_plan_handle_event(void *context, const SchedEvent *event)
{
    ReplayPlan *plan = context;
    plan->first = plan->first ?: event->time;
    plan->last = event->time;
    if (task_is_idle(event->task))
        return;
    if (event->kind == SCHED_WAKEUP) {
        add_wakeup(plan, event);
    } else if (event->kind == SCHED_SWITCH_IN) {
        add_switch_in(plan, event);
    } else if (event->kind == SCHED_SWITCH) {
        ReplayTask *replayed = replay_task_of(plan, event->task);
        replayed->is_running &= event->task->slice.start != 0;
        advance_to(plan, replayed, event->time);
        replayed->is_running = false;
    }
}

void replay_plan_finish(ReplayPlan *plan, const Schedule *schedule)
{
    FOR_EACH(ReplayTask, replayed, plan->tasks) {
        if (!replayed->task)
            continue;
        if (!schedule_records_task(schedule, replayed->task))
            g_array_set_size(replayed->actions, 0);
        else if (replayed->is_running && replayed->task->slice.start)
            advance_to(plan, replayed, plan->last);
        for (guint i = 0; i < replayed->actions->len; i++)
            plan->counts[g_array_index(replayed->actions, ReplayAction, i).kind]++;
    }
}
