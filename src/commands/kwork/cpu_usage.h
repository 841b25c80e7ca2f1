/* How each CPU's time divided among tasks, IRQs, softirqs and idleness. */
#pragma once

#include "base/key_list.h"
#include "commands/kwork/works.h"
#include "profile/sched/schedule.h"

enum { USAGE_RATE, USAGE_RUNTIME, USAGE_TID };

typedef struct {
    const char *comm;
    i32 tid;
    u64 runtime; /* without the interrupts that came meanwhile */
} TaskUsage;

typedef struct {
    bool is_seen;
    u64 busy, idle, irq, softirq; /* `busy` is of tasks */

    u64 interrupted;     /* since the last switch */
    const Task *running; /* NULL before the first switch, which leaves only `first_seen` */
    u64 since;
    bool has_switched;
    TaskUsage first_seen;
} CpuUsage;

/* Holds pointers into itself, so it must not be moved. */
typedef struct {
    GArray *tasks; /* TaskUsage, in order */
    GArray *cpus;  /* CpuUsage */
    u64 span;

    const Filter *filter;
    Filter no_filter;
    Schedule schedule;
    Works works;
    u64 first; /* the time of the first event */
} Usage;

/* The query's name is that of tasks. */
void usage_read(Usage *usage, WorkQuery query, KeyList order);
void usage_clear(Usage *usage);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Usage, usage_clear)
