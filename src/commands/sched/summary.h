/* Where the time of each task, and of each CPU, went. */
#pragma once

#include "base/stats.h"
#include "profile/sched/schedule.h"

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
    bool is_idle;
} CpuSummary;

typedef struct {
    bool counts_idle_time; /* a task's `run` is then the idle time that followed it */
    GArray *tasks;         /* TaskSummary */
    GArray *cpus;          /* CpuSummary */
    u64 first, last;
} SchedSummary;

void sched_summary_init(SchedSummary *summary, bool counts_idle_time);
void sched_summary_clear(SchedSummary *summary);

/* Call this for every switch. Only a selected switch counts for its task. */
void sched_summary_add(SchedSummary *summary, const SchedEvent *event, bool is_selected);
/* Counts the idle time that lasts to the end, and sorts the tasks by id. */
void sched_summary_finish(SchedSummary *summary);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SchedSummary, sched_summary_clear)
