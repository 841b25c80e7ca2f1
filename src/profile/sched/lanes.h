/* The parts of timechart_of. */
#pragma once

#include "profile/sched/timechart.h"

void timechart_add_cpus(Timechart *chart);
void timechart_add_tasks(Timechart *chart);
void timechart_add_io(Timechart *chart);

/* Adds the part of a bar that is inside the chart. */
void timechart_add_bar(const Timechart *chart, GArray *bars, Bar bar);
Bar timechart_running_bar(const Timechart *chart, const CpuSlice *slice);
/* Sets each bar's level from its value. */
void bars_set_levels(GArray *bars, u64 largest_value);

/* A thread that could have a lane. */
typedef struct {
    const void *thread;
    const char *comm;
    i32 pid, tid;
    double percent; /* how active it was */
} Candidate;

/* Leaves those that get one, in order of their ids, but with the barely active last. */
void timechart_choose_threads(Timechart *chart, GArray *candidates);
