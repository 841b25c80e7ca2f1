/* What ran on each CPU, and what woke it: for the views that draw time. */
#pragma once

#include "engine/driver.h"
#include "profile/sched/schedule.h"

/* A task's time on a CPU. */
typedef struct {
    const Task *task;
    u64 start, end;
    u64 delay; /* or UNKNOWN_LENGTH */
    Waking waking;
    TaskState leaves_as; /* empty if it was still there at the end */
    u32 cpu;
} Stay;

/* It points into itself, and so must stay where it is. */
typedef struct {
    Schedule schedule;
    Visitor visitor;
    GArray *stays; /* in order of their starts, once finished */
    u64 last;
} CpuHistory;

/* Returns what is to see the recording as it is read; NULL if that has no switches. */
const Visitor *cpu_history_init(CpuHistory *history, const Session *session, const Filter *filter);
/* NULL if there is nothing to show. */
const GArray *cpu_history_finish(CpuHistory *history);
void cpu_history_clear(CpuHistory *history);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CpuHistory, cpu_history_clear)
