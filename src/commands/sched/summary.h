/* Where the time of each task, and of each CPU, went. */
#pragma once

#include "base/stats.h"
#include "profile/sched/schedule.h"

typedef struct {
    const Task *task; /* NULL if it has no part in the summary */
    u64 switches, migrations;
    Stats run;
    u64 asleep, uninterruptible, preempted, delayed;
} TaskSummary;

typedef struct {
    u64 switches, idle;
    u64 last;               /* the time of its last switch */
    const Task *idle_after; /* NULL unless it is idle, since a task that is selected left it */
    bool is_idle;
} CpuSummary;

typedef struct {
    bool is_of_idleness; /* a task's `run` is then the idleness that followed it */
    GArray *tasks;       /* TaskSummary */
    GArray *cpus;        /* CpuSummary */
    u64 first, last;
} SchedSummary;

void sched_summary_init(SchedSummary *summary, bool is_of_idleness);
void sched_summary_clear(SchedSummary *summary);

/* Takes every switch. Only those that are selected count for their task. */
void sched_summary_add(SchedSummary *summary, const SchedEvent *event, bool is_selected);
/* Counts the idleness that lasts to the end, and puts the tasks in order of id. */
void sched_summary_finish(SchedSummary *summary);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SchedSummary, sched_summary_clear)
