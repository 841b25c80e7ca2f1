/* What each task of a recording did, as actions that a thread then repeats. */
#pragma once

#include "profile/sched/schedule.h"

typedef enum {
    ACTION_RUN,   /* for `value` nanoseconds of CPU time */
    ACTION_SLEEP, /* for `value` nanoseconds, where the waker was an interrupt or unknown */
    ACTION_WAIT,  /* for the signal of that number */
    ACTION_WAKE,  /* sends the signal of that number */
    ACTION_KINDS,
} ReplayActionKind;

typedef struct {
    ReplayActionKind kind;
    u32 target; /* of ACTION_WAKE: the task that waits */
    u64 value;
} ReplayAction;

typedef struct {
    const Task *task; /* NULL if the task had no events */
    GArray *actions;
    u64 planned_until; /* the time in the recording that its actions have reached */
    u64 signal;        /* the signal that will end its current sleep; 0 if none yet */
    bool is_running;
} ReplayTask;

typedef struct {
    GArray *tasks; /* by task */
    u64 counts[ACTION_KINDS];
    u64 signals; /* how many there are; they are numbered from 1 */
    u64 first, last, run;
} ReplayPlan;

void replay_plan_read(ReplayPlan *plan, Schedule *schedule);
void replay_plan_clear(ReplayPlan *plan);

typedef struct {
    u64 elapsed, cpu; /* nanoseconds */
} ReplayTimes;

/* Runs a thread for each task. */
bool replay_run(const ReplayPlan *plan, ReplayTimes *times, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReplayPlan, replay_plan_clear)
