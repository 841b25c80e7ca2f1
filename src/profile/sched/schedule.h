/* Follows every task through running, waiting and sleeping, for all the views of the scheduler. A
 * time of 0 is unknown. */
#pragma once

#include "engine/driver.h"
#include "fields/filter.h"

typedef enum {
    SCHED_NOTHING,
    SCHED_SWITCH,    /* `task` leaves the CPU to `other` */
    SCHED_SWITCH_IN, /* `task` gets the CPU; this follows a switch, and has no tracepoint */
    SCHED_WAKEUP,    /* of `task`, while `other` runs */
    SCHED_MIGRATION, /* of `task`, while `other` runs */
    SCHED_RUNTIME,   /* the kernel charges running time to `task` */
    SCHED_FORK,      /* `other` creates `task` */
} SchedKind;

typedef struct {
    char letters[8]; /* such as "S" or "R+" */
} TaskState;

typedef struct Task Task;

typedef struct {
    u64 time;
    const Task *task; /* NULL for an interrupt */
    u32 cpu;
    const char *stack; /* see Schedule.name_stack */
} SchedWakeup;

/* An unbroken run of a task on a CPU, and the wait before it. */
typedef struct {
    u64 previous_end; /* of the task's slice before this one */
    TaskState previous_state;
    const char *previous_stack;
    const Task *preemptor; /* took the CPU then, while this task was still runnable; or NULL */
    SchedWakeup wakeup;
    u64 ready_at, migrated_at, start;
    bool changed_cpu;
} TimeSlice;

/* A thread. An id that is used again is a new Task, and each CPU has an idle one, with the id 0. */
struct Task {
    u32 number;
    i32 tid, pid, parent; /* the last two are -1 if unknown */
    i32 priority;
    const char *comm; /* safe to print, and one pointer for equal names */
    bool has_exited, was_sampled;
    TimeSlice slice; /* the current slice, or the next if the task is not running */

    i32 cpu; /* the CPU that it last ran on, or -1 */
    SchedWakeup early_wakeup;
    Bytes raw_comm;
};

typedef struct {
    SchedKind kind;
    u64 time;
    u32 cpu;
    const Task *task, *other;
    TaskState state; /* of a switch: the state that `task` is left in */
    u64 runtime;
    i32 from, to;
    bool is_in_interrupt; /* of a wake-up: `other` was interrupted, and is not the waker */
    Worker *worker;       /* holds the event's sample */
} SchedEvent;

typedef void SchedHandler(void *context, const SchedEvent *event);

typedef struct {
    Session *session;
    const Filter *filter;
    u32 task_count;
    GArray *cpus; /* SchedCpu */
    u64 switches;
    u64 gaps; /* switches away from a task whose switch-in is missing */
    bool has_runtimes;
    bool is_partial; /* only some threads were recorded */
    /* If set, names the stacks of switches and wake-ups, with text that lasts. It may return NULL.
     */
    const char *(*name_stack)(void *naming, Worker *worker);
    void *naming;

    SchedHandler *handler;
    void *context;
    GArray *bindings; /* TraceBinding, by event */
    InternTable *by_tid, *by_sampled_tid, *comms, *states;
    Arena arena;
} Schedule;

typedef struct {
    Task *idle, *current; /* either may be NULL */
} SchedCpu;

/* Whether the recording has what a Schedule needs. */
bool sched_has_switches(const Session *session);

void schedule_init(Schedule *schedule, Session *session, const Filter *filter);
void schedule_clear(Schedule *schedule);

/* Calls `handler` for each event that the filter admits. */
void schedule_read(Schedule *schedule, SchedHandler *handler, void *context);
/* The visitor that schedule_read runs, for a pass that has other work too. */
Visitor schedule_visitor(Schedule *schedule, SchedHandler *handler, void *context);

/* Tasks that were not recorded appear only when they wake a recorded task or take its CPU. */
static inline bool schedule_records_task(const Schedule *schedule, const Task *task)
{
    return !schedule->is_partial || task->was_sampled;
}

static inline bool task_is_idle(const Task *task)
{
    return task->tid == 0;
}

static inline bool state_is_runnable(TaskState state)
{
    return state.letters[0] == 'R';
}

#define UNKNOWN_DURATION UINT64_MAX

static inline u64 known_duration(u64 earlier, u64 later)
{
    return earlier && later ? time_between(earlier, later) : UNKNOWN_DURATION;
}

/* How long the task waited on the run queue before the slice. */
static inline u64 slice_delay(const TimeSlice *slice)
{
    return known_duration(slice->ready_at, slice->start);
}

/* When the task began an uninterruptible sleep before the slice; 0 if it did not. */
static inline u64 slice_blocked_at(const TimeSlice *slice)
{
    return slice->previous_state.letters[0] == 'D' ? slice->previous_end : 0;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Schedule, schedule_clear)
