/* What each task of a recording did, as deeds that a thread can do again. */
#pragma once

#include "profile/sched/schedule.h"

typedef enum {
    ACTION_RUN,   /* for so many nanoseconds of CPU time */
    ACTION_SLEEP, /* for so many nanoseconds: what woke it was an interrupt, or is not known */
    ACTION_WAIT,  /* for the signal of that number */
    ACTION_WAKE,  /* gives that signal */
    ACTION_KINDS,
} ReplayActionKind;

typedef struct {
    ReplayActionKind kind;
    u32 target; /* of ACTION_WAKE: the task that waits */
    u64 value;
} ReplayAction;

typedef struct {
    const Task *task; /* NULL if it does nothing */
    GArray *actions;
    u64 planned_until; /* the time in the recording that its deeds have reached */
    u64 signal;        /* what will end its present sleep; 0 if nothing yet */
    bool is_running;
} Role;

typedef struct {
    GArray *roles; /* by task */
    u64 counts[ACTION_KINDS];
    u64 signals; /* they are numbered from 1 */
    u64 first, last, run;
} ReplayPlan;

void replay_plan_init(ReplayPlan *plan);
void replay_plan_clear(ReplayPlan *plan);

/* A SchedListener, over a plan. */
void replay_plan_listen(void *context, const SchedEvent *event);
/* Ends the turns that were going on when the recording ended. */
void replay_plan_finish(ReplayPlan *plan, const Schedule *schedule);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReplayPlan, replay_plan_clear)
