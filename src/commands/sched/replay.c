#include "commands/sched/replay.h"

#include "kernel/clock.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/prctl.h>

enum { STACK_SIZE = 256 << 10 };

typedef struct Replay Replay;

typedef struct {
    Replay *replay;
    const ReplayTask *replayed;
    pthread_t id;
    bool is_started;
    sem_t semaphore; /* posted whenever one of this thread's signals is sent */
    u64 cpu;
} ReplayThread;

struct Replay {
    ReplayThread *threads;     /* by task */
    atomic_bool *is_signalled; /* by signal; signal 0 starts all the threads */
    bool is_cancelled;
};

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
    GArray *actions = replayed->actions;
    ReplayAction *last =
        actions->len ? &g_array_index(actions, ReplayAction, actions->len - 1) : NULL;
    plan->run += action.kind == ACTION_RUN ? action.value : 0;
    /* Merge adjacent runs, and adjacent sleeps: preemption is for the scheduler to decide again. */
    if (last && last->kind == action.kind && action.kind <= ACTION_SLEEP)
        last->value += action.value;
    else if (action.value)
        g_array_append_val(actions, action);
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
    replayed->planned_until = event->time;
    replayed->signal = 0;
    replayed->is_running = true;
}

static void handle_event(void *context, const SchedEvent *event)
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

void replay_plan_read(ReplayPlan *plan, Schedule *schedule)
{
    *plan = (ReplayPlan){.tasks = ARRAY_OF(ReplayTask)};
    schedule_read(schedule, handle_event, plan);
    /* End the time slices that were still running when the recording ended. */
    FOR_EACH(ReplayTask, replayed, plan->tasks) {
        if (!replayed->task)
            continue;
        if (!schedule_records_task(schedule, replayed->task))
            g_array_set_size(replayed->actions, 0);
        else if (replayed->is_running && replayed->task->slice.start)
            advance_to(plan, replayed, plan->last);
        FOR_EACH(ReplayAction, action, replayed->actions)
            plan->counts[action->kind]++;
    }
}

void replay_plan_clear(ReplayPlan *plan)
{
    FOR_EACH(ReplayTask, replayed, plan->tasks)
        g_clear_pointer(&replayed->actions, g_array_unref);
    g_array_unref(plan->tasks);
}

static void send_signal(Replay *replay, u64 signal, ReplayThread *target)
{
    replay->is_signalled[signal] = true;
    sem_post(&target->semaphore);
}

static void wait_for_signal(ReplayThread *thread, u64 signal)
{
    while (!thread->replay->is_signalled[signal])
        sem_wait(&thread->semaphore);
}

static void sleep_for(u64 ns)
{
    struct timespec left = {.tv_sec = (time_t)(ns / NS_PER_SECOND),
                            .tv_nsec = (long)(ns % NS_PER_SECOND)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

/* The recorded runs included the CPU time of sleeping and waking, so it counts towards `due`. */
static void *run_thread(void *argument)
{
    ReplayThread *thread = argument;
    Replay *replay = thread->replay;
    prctl(PR_SET_NAME, thread->replayed->task->raw_comm.data);
    prctl(PR_SET_TIMERSLACK, 1);
    wait_for_signal(thread, 0);
    if (replay->is_cancelled)
        return NULL;
    const u64 start = clock_now(CLOCK_THREAD_CPUTIME_ID);
    u64 due = start;
    FOR_EACH(ReplayAction, action, thread->replayed->actions) {
        if (action->kind == ACTION_RUN)
            for (due += action->value; clock_now(CLOCK_THREAD_CPUTIME_ID) < due;)
                continue;
        else if (action->kind == ACTION_SLEEP)
            sleep_for(action->value);
        else if (action->kind == ACTION_WAIT)
            wait_for_signal(thread, action->value);
        else
            send_signal(replay, action->value, &replay->threads[action->target]);
    }
    thread->cpu = clock_now(CLOCK_THREAD_CPUTIME_ID) - start;
    return NULL;
}

/* Returns an errno. */
static int start_threads(Replay *replay, const GArray *tasks)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int cause = 0;
    for (guint i = 0; i < tasks->len; i++) {
        ReplayThread *thread = &replay->threads[i];
        *thread =
            (ReplayThread){.replay = replay, .replayed = &g_array_index(tasks, ReplayTask, i)};
        sem_init(&thread->semaphore, false, 0);
        if (!cause && thread->replayed->task && thread->replayed->actions->len) {
            cause = pthread_create(&thread->id, &attributes, run_thread, thread);
            thread->is_started = !cause;
        }
    }
    pthread_attr_destroy(&attributes);
    return cause;
}

bool replay_run(const ReplayPlan *plan, ReplayTimes *times, GError **error)
{
    const guint count = plan->tasks->len;
    g_autofree ReplayThread *threads = g_new(ReplayThread, count);
    g_autofree atomic_bool *is_signalled = g_new0(atomic_bool, plan->signals + 1);
    Replay replay = {.threads = threads, .is_signalled = is_signalled};
    const int cause = start_threads(&replay, plan->tasks);
    replay.is_cancelled = cause;

    const u64 start = clock_now(CLOCK_MONOTONIC);
    *times = (ReplayTimes){0};
    for (guint i = 0; i < count; i++)
        send_signal(&replay, 0, &threads[i]);
    for (guint i = 0; i < count; i++) {
        if (threads[i].is_started)
            pthread_join(threads[i].id, NULL);
        times->cpu += threads[i].cpu;
    }
    times->elapsed = clock_now(CLOCK_MONOTONIC) - start;
    return !cause || fail(error, error_kind(cause),
                          "cannot start a thread for each task: %s (raise ulimit -u, or "
                          "replay a shorter recording)",
                          g_strerror(cause));
}
