#include "commands/sched/replay_plan.h"

static void role_clear(void *role)
{
    g_clear_pointer(&((Role *)role)->actions, g_array_unref);
}

void replay_plan_init(ReplayPlan *plan)
{
    *plan = (ReplayPlan){ARRAY_OF(Role)};
    g_array_set_clear_func(plan->roles, role_clear);
}

void replay_plan_clear(ReplayPlan *plan)
{
    g_array_unref(plan->roles);
}

static Role *role_of(ReplayPlan *plan, const Task *task)
{
    Role *role = ARRAY_SLOT(Role, plan->roles, task->number);
    if (!role->task)
        *role = (Role){task, ARRAY_OF(ReplayAction), plan->first};
    return role;
}

static void add_deed(ReplayPlan *plan, Role *role, ReplayAction action)
{
    ReplayAction *last = role->actions->len
                             ? &g_array_index(role->actions, ReplayAction, role->actions->len - 1)
                             : NULL;
    plan->run += action.kind == ACTION_RUN ? action.value : 0;
    /* Where it is preempted is for the scheduler to decide again. */
    if (last && last->kind == action.kind && action.kind <= ACTION_SLEEP) {
        last->value += action.value;
    } else if (action.value) {
        g_array_append_val(role->actions, action);
    }
}

static void pass_time(ReplayPlan *plan, Role *role, u64 until)
{
    add_deed(plan, role,
             (ReplayAction){role->is_running ? ACTION_RUN : ACTION_SLEEP,
                            .value = time_between(role->planned_until, until)});
    role->planned_until = MAX(role->planned_until, until);
}

static void add_wakeup(ReplayPlan *plan, const SchedEvent *event)
{
    const TimeSlice *slice = &event->task->slice;
    if (slice->start || slice->waking.time != event->time || slice->waking.task != event->other)
        return;
    const u64 signal = role_of(plan, event->task)->signal = ++plan->signals;
    Role *waker = role_of(plan, event->other);
    pass_time(plan, waker, event->time);
    add_deed(plan, waker, (ReplayAction){ACTION_WAKE, event->task->number, signal});
}

static void add_switch_in(ReplayPlan *plan, const SchedEvent *event)
{
    Role *role = role_of(plan, event->task);
    role->is_running = false;
    if (role->signal)
        add_deed(plan, role, (ReplayAction){ACTION_WAIT, .value = role->signal});
    else
        pass_time(plan, role, event->task->slice.ready_at ?: event->time);
    *role = (Role){role->task, role->actions, event->time, .is_running = true};
}

void replay_plan_listen(void *context, const SchedEvent *event)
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
        Role *role = role_of(plan, event->task);
        role->is_running &= event->task->slice.start != 0;
        pass_time(plan, role, event->time);
        role->is_running = false;
    }
}

void replay_plan_finish(ReplayPlan *plan, const Schedule *schedule)
{
    FOR_EACH(Role, role, plan->roles) {
        if (!role->task)
            continue;
        if (!schedule_records_task(schedule, role->task))
            g_array_set_size(role->actions, 0);
        else if (role->is_running && role->task->slice.start)
            pass_time(plan, role, plan->last);
        for (guint i = 0; i < role->actions->len; i++)
            plan->counts[g_array_index(role->actions, ReplayAction, i).kind]++;
    }
}
