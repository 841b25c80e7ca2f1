/* What ran on each CPU, and what woke it: for the views that draw time. */
#pragma once

#include "profile/sched/schedule.h"

/* A time slice that has ended. */
typedef struct {
    const Task *task;
    u64 start, end;
    u64 delay; /* or UNKNOWN_DURATION */
    SchedWakeup wakeup;
    TaskState end_state; /* empty if the task was still running when the recording ended */
    u32 cpu;
} CpuSlice;

/* Holds pointers into itself, so it must not be moved. */
typedef struct {
    Schedule schedule;
    Visitor visitor;
    GArray *slices; /* in order of their starts, once finished */
    u64 last;
} CpuHistory;

/* Returns the visitor to run over the recording; NULL if the recording has no switches. */
const Visitor *cpu_history_init(CpuHistory *history, Session *session, const Filter *filter);
/* Returns the CpuSlices; NULL if there are none. */
const GArray *cpu_history_finish(CpuHistory *history);
void cpu_history_clear(CpuHistory *history);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CpuHistory, cpu_history_clear)
