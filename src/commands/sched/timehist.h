/* Makes the rows and the summary of `sched timehist` from the scheduler's events. */
#pragma once

#include "base/stats.h"
#include "profile/sched/schedule.h"
#include "ui/caller_names.h"

typedef struct {
    bool shows_summary, shows_only_summary, shows_only_idle;
    bool shows_cpus, shows_wakeups, shows_migrations, shows_next, shows_state, shows_priority,
        shows_pre_migration, shows_stacks;
    u64 most_frames;
    GArray *priorities; /* int, ascending; NULL: any */
} TimehistOptions;

enum { TIMEHIST_WAIT, TIMEHIST_DELAY, TIMEHIST_RUN, TIMEHIST_PRE_MIGRATION, TIMEHIST_DURATIONS };

typedef struct {
    const SchedEvent *event; /* a switch, a wake-up or a migration; only a switch has the rest */
    u64 durations[TIMEHIST_DURATIONS]; /* each may be UNKNOWN_DURATION */
    const GPtrArray *callers;          /* the names of functions, innermost first */
} TimehistRow;

typedef struct {
    const Task *task; /* NULL if the task is not in the summary */
    u64 switches, migrations;
    Stats run;
    u64 asleep, uninterruptible, preempted, delayed;
} TaskSummary;

typedef struct {
    u64 switches, idle;
    u64 last;               /* the time of its last switch */
    const Task *idle_after; /* the task that left the CPU last, if it is selected */
    const char *idle_stack; /* where that task left it, if that is wanted and known */
    bool is_idle;
} CpuSummary;

/* The time that a CPU was idle after tasks left it with one stack. */
typedef struct {
    u32 cpu;
    const char *stack;
    Stats idle;
} IdleStack;

/* Where the time of each task, and of each CPU, went. */
typedef struct {
    bool counts_idle_time;  /* a task's `run` is then the idle time that followed it */
    GArray *tasks;          /* TaskSummary, by id */
    GArray *cpus;           /* CpuSummary */
    GPtrArray *idle_stacks; /* by CPU, and then the longest first */
    u64 first, last;

    InternTable *idle_stack_table;
    CallerNames *callers; /* owns the stacks */
} SchedSummary;

typedef void TimehistHandler(void *context, const TimehistRow *row);

/* Calls `handler` for each row. The summary is empty unless the options ask for it. */
SchedSummary timehist_read(Schedule *schedule, const TimehistOptions *options,
                           TimehistHandler *handler, void *context);
void sched_summary_clear(SchedSummary *summary);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SchedSummary, sched_summary_clear)
