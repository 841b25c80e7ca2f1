/* Makes a timechart's lanes. */
#pragma once

#include "profile/sched/timechart.h"

/* The history must be finished. */
Timechart timechart_of(const SystemHistory *history, const TimechartOptions *options);

/* Its parts, in cpu_lanes.c and thread_lanes.c. */
void timechart_add_cpus(Timechart *chart);
void timechart_add_tasks(Timechart *chart);
void timechart_add_io(Timechart *chart);
