/* Follows every task through running, waiting and sleeping. Every view of the scheduler listens to
 * this. A time of 0 is one that the recording does not tell. */
#pragma once

#include "engine/driver.h"
#include "fields/filter.h"
#include "profile/sched/sched_decoder.h"

typedef struct Task Task;

typedef struct {
    u64 time;
    const Task *task; /* NULL for an interrupt */
    u32 cpu;
} Waking;

/* A stay on a CPU, and what led up to it. */
typedef struct {
    u64 left_at; /* the end of the one before */
    TaskState left_as;
    Waking waking;
    u64 ready_at, moved_at, start;
    bool is_on_other_cpu;
} Turn;

/* A thread. An id that is used again is a new Task, and each CPU has an idle one, with the id 0. */
struct Task {
    u32 number;
    i32 tid, pid, parent; /* the last two are -1 if unknown */
    i32 priority;
    const char *comm; /* safe to print, and one pointer for equal names */
    bool has_exited, was_sampled;
    Turn turn; /* the present one, or else the next */

    i32 cpu; /* the last that it ran on, or -1 */
    Waking early_waking;
    Bytes raw_comm;
};

typedef struct {
    SchedKind kind;
    u64 time;
    u32 cpu;
    const Task *task, *other;
    TaskState state; /* in which a task leaves */
    u64 runtime;
    i32 from, to;
    bool is_in_interrupt; /* so a wake-up is not the doing of `other` */
    Worker *worker;       /* has the sample in hand */
} SchedEvent;

typedef void SchedListener(void *context, const SchedEvent *event);

typedef struct {
    const Session *session;
    GPtrArray *tasks; /* by number */
    GArray *cpus;     /* SchedCpu */
    u64 switches;
    u64 gaps; /* switches away from a task that was not seen to arrive, though others were */
    bool has_runtimes;
    bool is_partial; /* only some threads were recorded */

    const Filter *filter;
    SchedListener *listener;
    void *context;
    GArray *formats;
    InternTable *by_tid, *by_sampled_tid, *comms, *states;
    Arena arena;
} Schedule;

typedef struct {
    Task *idle, *current; /* either may be NULL */
} SchedCpu;

void schedule_init(Schedule *schedule, const Session *session);
void schedule_clear(Schedule *schedule);

/* Tells the listener of all that the filter admits. False if the recording has no switches. */
bool schedule_read(Schedule *schedule, Session *session, const Filter *filter,
                   SchedListener *listener, void *context, GError **error);

/* The same, for a pass that does more. */
Visitor schedule_visitor(Schedule *schedule, const Filter *filter, SchedListener *listener,
                         void *context);

/* Others are seen only in passing, as they wake a recorded thread or take its place. */
static inline bool schedule_follows(const Schedule *schedule, const Task *task)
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

#define UNKNOWN_LENGTH UINT64_MAX

static inline u64 length_between(u64 earlier, u64 later)
{
    return earlier && later ? time_between(earlier, later) : UNKNOWN_LENGTH;
}

/* How long the task was ready before it ran. */
static inline u64 turn_delay(const Turn *turn)
{
    return length_between(turn->ready_at, turn->start);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Schedule, schedule_clear)
