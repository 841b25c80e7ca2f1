/* What ran on each CPU, and what woke it: for the views that draw time. */
#pragma once

#include "profile/sched/schedule.h"

/* A time slice that has ended. */
typedef struct {
    const Task *task;
    u64 start, end;
    u64 delay;           /* or UNKNOWN_DURATION */
    u64 blocked_at;      /* see slice_blocked_at */
    const char *left_in; /* the stack with which the task had last left a CPU, or NULL */
    SchedWakeup wakeup;
    const Task *preemptor; /* as in TimeSlice */
    TaskState end_state;   /* empty if the task was still running when the recording ended */
    u32 cpu;
} CpuSlice;

/* 0 if unknown. */
static inline u64 cpu_slice_ready_at(const CpuSlice *slice)
{
    return slice->delay == UNKNOWN_DURATION ? 0 : slice->start - slice->delay;
}

/* A time in which a CPU is known to have run nothing. Where only some threads were recorded, or
 * switches were lost, a CPU has times that are in neither a slice nor one of these. */
typedef struct {
    u64 start, end; /* a start of 0 is that of the recording */
    u32 cpu;
} IdleTime;

/* Holds pointers into itself, so it must not be moved. */
typedef struct {
    Schedule schedule;
    Visitor visitor;
    GArray *slices;       /* in order of their starts, once finished */
    GArray *idle_times;   /* on each CPU, in order of time */
    GArray *first_slices; /* by CPU: what ran until its first switch, which may never come */
    u64 last;
} CpuHistory;

/* Returns the visitor to run over the recording; NULL if the recording has no switches. */
const Visitor *cpu_history_init(CpuHistory *history, Session *session, const Filter *filter);
/* Before finishing: lets each CPU's first and last task run to those ends of the recording, where
 * that is certain. */
void cpu_history_extend(CpuHistory *history, u64 first, u64 last);
/* Returns the CpuSlices; NULL if there are none. */
const GArray *cpu_history_finish(CpuHistory *history);
void cpu_history_clear(CpuHistory *history);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CpuHistory, cpu_history_clear)
